"""Lets one refusal through: for the data that failed, and no other."""

from terrace.errors import ProjectError, suggest
from terrace.gates.verdicts import Verdict
from terrace.plan.arrivals import loads_here
from terrace.plan.request import new_run_id
from terrace.project.graph import Node, Project
from terrace.project.sources import Source
from terrace.warehouse.audit import Audit
from terrace.warehouse.layout import audit_folder
from terrace.warehouse.lock import writer_lock
from terrace.warehouse.state import Waiver
from terrace.warehouse.store import load_ledger, store_of


def waive(project: Project, table: str, expectation: str | None, reason: str, who: str) -> list[str]:
    node = project.node(table)
    if not reason.strip():
        raise ProjectError("the reason is blank.", "Say why this data is right: it goes on the record.")
    with writer_lock(project):
        failed = [verdict for verdict in _last_refusal(project, node) if verdict.refuses]
        if not failed:
            raise ProjectError(f"no gate is refusing {node.name}.", "`terrace status` shows what is refused.")
        chosen = [v for v in failed if expectation in (None, v.label, v.label.partition("(")[0], v.promise)]
        if not chosen:
            labels = sorted({verdict.label for verdict in failed})
            remedy = suggest(expectation or "", labels, f"These did: {', '.join(labels)}.")
            raise ProjectError(f"{expectation} did not fail on {node.name}.", remedy)
        if promise := next((verdict.promise for verdict in chosen if verdict.promise), None):
            cause = f"{node.name} fails its layer's own check ({promise}), which cannot be waived."
            raise ProjectError(cause, "Correct the data or the job, or withdraw the delivery.")
        audit = Audit(audit_folder(project), new_run_id())
        rows = [{"expectation": v.label, "failure": v.message, "reason": reason, "who": who} for v in chosen]
        audit.record("waivers", node.name, rows)
        store_of(project, node).add_waivers(*(Waiver(check=v.key, evidence=v.evidence) for v in chosen))
        audit.flush()
    return [f"{node.name}: waived for this data: {verdict.message}" for verdict in chosen]


def _last_refusal(project: Project, node: Node) -> list[Verdict]:
    if isinstance(node, Source):
        held = load_ledger(project, node).blocking if loads_here(project, node) else []
        return [verdict for delivery in held for verdict in delivery.verdicts]
    refusal = store_of(project, node).refusal
    return list(refusal.verdicts) if refusal else []
