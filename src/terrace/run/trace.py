"""Every version of one staging row: where it came from, and what became of it."""

from collections.abc import Sequence
from datetime import date

from terrace.build.context import Context
from terrace.errors import ProjectError
from terrace.names import quoted, sql_text
from terrace.plan.intake import current_deliveries
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.run.looking import looking_at
from terrace.warehouse.ledger import ARRIVAL_ORDER, Delivery
from terrace.warehouse.mask_key import mask_key
from terrace.warehouse.reads import record_reads


def trace(project: Project, table: str, key: Sequence[str], as_of: date) -> tuple[list[str], list[list[str | None]]]:
    """Returns column names and rows, earliest arrival first."""
    job = project.node(table)
    if not isinstance(job, Job) or not job.reads_raw:
        sources = sorted(
            project.upstream([job.name]).intersection(each.name for each in project.jobs if each.reads_raw)
        )
        remedy = f"Trace {' or '.join(sources or project.readers[job.name]) or 'a staging table'}."
        raise ProjectError(f"{job.name} is not a staging table, so its rows have no single origin.", remedy)
    grain = job.declared.grain
    key = key[0].split(",") if len(key) == 1 < len(grain) else key
    if len(key) != len(grain):
        raise ProjectError(f"the key of {job.name} is {', '.join(grain)}.", "Give one value for each, in that order.")
    with looking_at(project, job.name, as_of) as context:
        if context.known.table(job.name) is None and context.planner.missing_inputs(job):
            raise ProjectError(f"{job.inputs[0]} has no accepted delivery yet.", "Deliver a file, then `terrace run`.")
        record_reads(project, "trace", job.inputs)
        return _versions(context, job, key)


def _versions(context: Context, job: Job, key: Sequence[str]) -> tuple[list[str], list[list[str | None]]]:
    from terrace.build.fates import is_corrected, with_fates
    from terrace.build.masking import keyed_hash
    from terrace.build.raw_rows import among
    from terrace.build.staged_rows import LOCATOR, staged_rows

    source = context.known.source_of(job)
    ledger, state = context.known.ledger(source), context.known.table(job.name)
    deliveries = {delivery.id: delivery for delivery in ledger.deliveries}
    applied = state.staged.applied if state else frozenset()
    current = {delivery.id for delivery in current_deliveries(job, source, ledger)}
    staged = staged_rows(context, job, deliveries.keys())
    decided = with_fates(
        staged.rows.where(among(applied)), job.declared, is_corrected(source, ledger, applied, staged.reads)
    )
    rows = decided.unionByName(staged.rows.where(f"not {among(applied)}"), allowMissingColumns=True)
    types = {field.name: field.dataType.simpleString() for field in rows.schema}
    for name, value in zip(job.declared.grain, map(sql_text, key), strict=True):
        hashed = [keyed_hash(value, mask_key(context.project))] if job.declared.mask.get(name) == "hash" else []
        rows = rows.where(f"{quoted(name)} in ({', '.join([f'try_cast({value} as {types[name]})', *hashed])})")
    names = [field["name"] for field in staged.fields]
    why = "array_join(transform(_failures, f -> concat_ws(': ', f.column, f.reason)), '; ')"
    shown = (f"cast({quoted(name)} as string)" for name in names)
    found = rows.orderBy(*ARRIVAL_ORDER).selectExpr("_fate", "_delivery", LOCATOR, why, *shown).collect()
    return ["fate", "from", "delivered", "load", "failures", *names], [
        [
            fate or _outside(deliveries[id], current),
            origin,
            str(deliveries[id].date),
            str(deliveries[id].load),
            *rest,
        ]
        for fate, id, origin, *rest in found
    ]


def _outside(delivery: Delivery, current: set[int]) -> str:
    if delivery.is_usable:
        return "waiting" if delivery.id in current else "superseded"
    return "withdrawn" if delivery.withdrawn else "held"
