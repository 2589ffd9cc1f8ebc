"""What the site says of each table."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from terrace.gates.pages import page_of
from terrace.gates.verdicts import Verdict
from terrace.names import quoted, snake_case
from terrace.plan.arrivals import overdue
from terrace.plan.forecast import Forecast, forecast
from terrace.plan.freshness import delivered_to, lateness
from terrace.plan.known import Known
from terrace.plan.request import Request
from terrace.project.documents import read_text
from terrace.project.graph import Node, Project
from terrace.project.jobs import Job
from terrace.project.layers import Layer
from terrace.project.metrics import SEMANTIC
from terrace.project.sources import Source
from terrace.site.calendar import calendar_of
from terrace.site.columns import Column, Traced, load_traced
from terrace.warehouse.layout import docs_folder
from terrace.warehouse.state import Mark, TableState

type Facts = dict[str, Any]

_PROMISES = {
    Layer.RAW: "Every row that arrived is kept as it arrived, as text, with its file and row.",
    Layer.STAGING: "One source, typed and named, with no join or filter. Every raw row is accounted for.",
    Layer.SNAPSHOTS: "Each key has at most one open version, versions never overlap, and no run loses history.",
    Layer.MODELLING: "A step towards the marts, unique on its grain.",
    Layer.REPORTING: "A described table for analysts, unique on its grain.",
    Layer.PUBLISHED: "A product with an owner and a consumer. Its columns are a contract, and its policy holds.",
}
_GATES = ("unchecked", "passed", "warning", "waived", "refused")


def project_facts(project: Project, as_of: date) -> Facts:
    known, traced = Known(project), load_traced(project)
    forecasts = {each.table: each for each in forecast(project, Request(tuple(project.nodes), as_of=as_of))}
    tables = [_table(known, node, forecasts[name], traced, as_of) for name, node in project.nodes.items()]
    refused = [job.name for job in project.jobs if forecasts[job.name].status == "refused"]
    behind = {name: project.downstream([name]) for name in refused}
    for table in (table for table in tables if table["name"] not in refused):
        if causes := [name for name in refused if table["name"] in behind[name]]:
            table |= {"freshness": "blocked", "why": [f"It is held back by {', '.join(causes)}."]}
    exposures = [
        {
            "name": each.name,
            "kind": "exposure",
            "owner": each.owner,
            "description": each.description,
            "reads": each.reads,
        }
        for each in project.exposures.values()
    ]
    metrics = [
        {
            "name": each.name,
            "kind": "metric",
            "description": each.description,
            "reads": {each.table: sorted({*each.reads, *each.dimensions, each.time})},
            "code": each.sql.replace("\n)", ")"),
            "query": f"select * from {project.database(SEMANTIC)}.{each.name} where grouped_by = ''",
        }
        for each in project.metrics.values()
    ]
    return {
        "name": project.root.name,
        "environment": project.environment,
        "asOf": str(as_of),
        "promises": _PROMISES,
        "tables": tables,
        "readers": exposures + metrics,
    }


def _table(known: Known, node: Node, planned: Forecast, traced: Mapping[str, Traced], as_of: date) -> Facts:
    project = known.project
    own = _source(known, node, as_of) if isinstance(node, Source) else _job(known, node, traced.get(node.name), as_of)
    columns: list[Column] = own.pop("columns")
    checks: list[Facts] = own["checks"]
    listed = ", ".join(c.name if c.name.isidentifier() and c.name.isascii() else quoted(c.name) for c in columns[:30])
    return {
        "name": node.name,
        "qualified": project.qualified_name(node),
        "layer": node.layer,
        "domain": node.domain,
        "file": node.file,
        "description": node.description,
        "inputs": node.inputs,
        "rows": planned.rows,
        "gate": max((check["result"] for check in checks), key=_GATES.index, default="unchecked"),
        "freshness": "late" if own["late"] else planned.status,
        # A refusal's message can name the rows at fault, so it stays in Data Docs.
        "why": [] if planned.status == "refused" else planned.reasons,
        "hasDocs": page_of(docs_folder(project), node.name).exists(),
        "code": read_text(project.root, project.root / node.file),
        "query": f"select {listed or '*'}\nfrom {project.qualified_name(node)}\nlimit 100",
        "columns": [
            {"name": c.name, "type": c.type, "sources": c.sources, "description": c.mark.description}
            | {"facts": c.mark.facts, "isPersonal": c.mark.is_personal}
            for c in columns
        ],
    } | own


def _source(known: Known, source: Source, as_of: date) -> Facts:
    ledger, notes = known.ledger(source), {snake_case(name): note for name, note in source.declared.codebook.items()}
    views = source.staged_names(column.view for column in ledger.columns)
    marks = {name: Mark(description=note.description, facts=note.facts) for name, note in notes.items()}
    columns = [
        Column(
            name=view,
            type="string",
            mark=marks.get(name, Mark()).model_copy(update={"is_personal": name in source.personal_columns}),
        )
        for view, name in views.items()
    ]
    checks = [_check(verdict) | {"about": d.path} for d in ledger.blocking for verdict in d.verdicts]
    if any(delivery.is_usable for delivery in ledger.deliveries):
        checks.append({"name": "accepted deliveries", "isPromise": True, "result": "passed"})
    return {
        "columns": columns,
        "stagedAs": {name: view for view, name in views.items() if name not in views},
        "checks": checks,
        "late": overdue(source, ledger, as_of),
        "patterns": source.origins,
        "calendar": calendar_of(source, ledger, as_of),
        "block": source.block_id,
    }


def _job(known: Known, job: Job, traced: Traced | None, as_of: date) -> Facts:
    state, refusal, declared = known.table(job.name), known.store(job.name).refusal, job.declared
    verdicts = refusal.verdicts if refusal else state.verdicts if state else ()
    judged = {verdict.key for verdict in verdicts}
    waiting = [c for c in known.project.suites.get(job.name, ()) if c.key not in judged]
    checks = [*map(_check, verdicts), *({"name": check.label, "result": "unchecked"} for check in waiting)]
    delivered = delivered_to(known, job, state, {}) if state and (job.basis or job.reads_raw) else {}
    return {
        "columns": list(traced.columns) if traced and traced.columns else _stored_columns(state),
        "isTraced": traced is not None,
        "checks": sorted(checks, key=lambda check: -_GATES.index(check["result"])),
        "late": lateness(known, job, as_of),
        "delivered": str(max(delivered.values(), default="")),
        "withdrawn": state and state.withdrawn,
        "accounts": state.staged.accounts.model_dump() if state and job.reads_raw else None,
        "basis": job.basis,
        "allowList": job.allow_list,
        "block": job.block_id,
        "schema": declared.conforms_to,
    } | declared.model_dump(include={"grain", "owner", "consumer", "tags", "extracts"})


def _stored_columns(state: TableState | None) -> list[Column]:
    return [
        Column(
            name=field["name"],
            type=kind if isinstance(kind := field["type"], str) else kind["type"],
            mark=state.marks.of(field["name"]),
        )
        for field in (state.fields if state else ())
        if state
    ]


def _check(verdict: Verdict) -> Facts:
    failure = "refused" if verdict.refuses else "waived" if verdict.waived else "warning"
    return {
        "name": verdict.promise or verdict.label,
        "isPromise": bool(verdict.promise),
        "about": verdict.label if verdict.promise and verdict.label.endswith(")") else "",
        "result": "passed" if verdict.passed else failure,
        "unexpected": verdict.unexpected,
    }
