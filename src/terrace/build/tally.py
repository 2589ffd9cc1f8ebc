"""Counts a staging table's raw rows by their fate."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace.build.context import Context
from terrace.build.fates import DUPLICATE, SUPERSEDED, is_corrected, with_fates
from terrace.build.staged_rows import staged_rows
from terrace.names import quoted
from terrace.plan.intake import counted_in, current_deliveries
from terrace.project.jobs import FATE, Job


def tally(context: Context, job: Job) -> DataFrame:
    """It reads raw again, because only raw has the rows that were superseded."""
    staging = context.known.job(job.inputs[0])
    source, state = context.known.source_of(staging), context.known.table(staging.name)
    ledger, columns = context.known.ledger(source), [quoted(name) for name in job.declared.grain[:-1]]
    current = {delivery.id for delivery in current_deliveries(staging, source, ledger)}
    applied = state.staged.applied if state else current
    staged = staged_rows(context, staging, applied)
    decided = with_fates(staged.rows, staging.declared, is_corrected(source, ledger, applied, staged.reads), DUPLICATE)
    rows = decided.selectExpr(*columns, f"_fate as {FATE}")
    if state and (replaced := counted_in(ledger, state) - applied - current):
        rows = rows.union(staged_rows(context, staging, replaced).rows.selectExpr(*columns, f"'{SUPERSEDED}'"))
    return rows.groupBy(*columns, FATE).agg(F.count("*").alias("rows"))
