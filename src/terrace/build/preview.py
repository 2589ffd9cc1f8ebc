"""A table's rows by the code as it is now. No table is written."""

from pyspark.sql import DataFrame

from terrace.build.context import Context
from terrace.build.derived import compute_of, read_table
from terrace.build.fates import KEPT, is_corrected, with_fates
from terrace.build.frames import fields_of
from terrace.build.outline import Outline
from terrace.build.raw_rows import raw_columns, read_raw
from terrace.build.snapshot import history_of
from terrace.build.staged_rows import staged_rows
from terrace.errors import ProjectError
from terrace.names import quoted
from terrace.plan.changes import has_new_logic
from terrace.plan.intake import current_deliveries
from terrace.project.jobs import Job
from terrace.project.sources import Source
from terrace.warehouse.reads import record_reads


def preview(context: Context, name: str) -> DataFrame:
    """An input is read as it was built, unless it or a table behind it has new code."""
    project, known = context.project, context.known
    behind = (node for node in map(project.nodes.__getitem__, project.upstream([name])) if isinstance(node, Job))
    changed = project.downstream(job.name for job in behind if job.name == name or has_new_logic(known, job))
    frames, outline = dict[str, DataFrame](), Outline(context)

    def rows_of(table: str) -> DataFrame:
        if table not in frames:
            node = project.nodes[table]
            if isinstance(node, Source):
                frames[table] = _raw(context, node)
            elif table not in changed:
                frames[table] = read_table(context, table)
            elif node.reads_raw:
                frames[table] = _kept(context, node)
            elif node.is_snapshot:
                _about_to_read(context, known.source_of(known.job(node.inputs[0])))
                frames[table] = history_of(context, node, rereads=True).rows
            else:
                frames[table] = compute_of(context, node, outline.key_of)({each: rows_of(each) for each in node.inputs})
                fields_of(node, frames[table].schema)
        return frames[table]

    return rows_of(name)


def _raw(context: Context, source: Source) -> DataFrame:
    _about_to_read(context, source)
    ledger = context.known.ledger(source)
    rows = read_raw(context, source, {delivery.id for delivery in ledger.deliveries})
    return rows.select(*map(quoted, raw_columns(source, ledger)), "_file", "_row")


def _kept(context: Context, job: Job) -> DataFrame:
    source = context.known.source_of(job)
    _about_to_read(context, source)
    ledger = context.known.ledger(source)
    current = {delivery.id for delivery in current_deliveries(job, source, ledger)}
    staged = staged_rows(context, job, current)
    decided = with_fates(staged.rows, job.declared, is_corrected(source, ledger, current, staged.reads))
    return decided.where(f"_fate = '{KEPT}'").select(*map(quoted, staged.sources))


def _about_to_read(context: Context, source: Source) -> None:
    record_reads(context.project, "show", [source.name])
    if not context.known.ledger(source).columns:
        remedy = f"`terrace run {source.name}` loads its files; with `--env dev`, into that environment alone."
        raise ProjectError(f"{source.name} has no delivery in the lake yet.", remedy)
