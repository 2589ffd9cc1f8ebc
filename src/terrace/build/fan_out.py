"""Names the input that a join multiplied rows by."""

from collections.abc import Iterator

from pyspark.sql import functions as F

from terrace.build.context import Context
from terrace.build.derived import compute_of, read_table
from terrace.build.plan_text import inputs_of_value, join_keys
from terrace.build.probe import has_read_rows, probe
from terrace.names import counted, quoted
from terrace.project.jobs import Job


def repeating_inputs(context: Context, job: Job) -> Iterator[str]:
    known = context.known
    if job.companion:
        return
    try:
        inputs = {name: known.built(name).fields for name in job.inputs}
        asked = probe(context.spark, compute_of(context, job), inputs, context.scratch)
    except Exception as error:
        if has_read_rows(error):
            return
        raise
    grain = f"struct({', '.join(map(quoted, job.declared.grain))}) as _grain"
    in_grain = {asked.columns[name] for name in inputs_of_value(asked.logical_plan(grain))}
    for joins in dict.fromkeys(map(tuple, join_keys(asked.logical_plan()))):
        joined = [{asked.columns[name] for name in names} for names in joins]
        table, keys = min(joined[0])[0], sorted(column for _, column in joined[0])
        own_grain = {(table, column) for column in known.job(table).declared.grain}
        # An input that gives the result its grain, or is joined on its own, is meant to repeat its other keys.
        if any(own_grain <= columns for columns in (in_grain, *joined)):
            continue
        rows = read_table(context, table).dropna(subset=keys).groupBy(*map(quoted, keys))
        repeats = rows.agg(F.expr("count(*) as _rows")).where("_rows > 1")
        count, most = repeats.selectExpr("count(*)", "max(_rows)").collect()[0]
        if count:
            yield (
                f"{table} is not unique on its join key {', '.join(keys)}: "
                f"it repeats {counted(count, 'value')}, up to {most:,} times"
            )
