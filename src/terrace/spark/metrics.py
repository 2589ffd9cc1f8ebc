"""A metric as Spark SQL: the answer to one question, or a view that has every usual answer."""

from collections.abc import Sequence
from itertools import combinations

from terrace.dates import Dates
from terrace.errors import ProjectError, suggest
from terrace.names import quoted, sql_text
from terrace.project.metrics import Metric

PERIODS = ("week", "month", "quarter", "year")


def metric_query(metric: Metric, table: str, by: Sequence[str], dates: Dates | None = None) -> str:
    """A snapshot is taken at the last time in each period, or else in the range. It is never added across times."""
    time, known = quoted(metric.time), (*metric.dimensions, metric.time, *PERIODS)
    for name in (name for name in by if name not in known):
        remedy = suggest(name, known, f"Choose from {', '.join(known)}.")
        raise ProjectError(f"the metric {metric.name} has no dimension {name}.", remedy, metric.place)
    columns = {name: quoted(name) for name in by}
    periods = {n: f"trunc({time}, '{n}')" for n in by if n in PERIODS and n not in (*metric.dimensions, metric.time)}
    where = dates.predicate(f"cast({time} as date)") if dates else "true"
    if metric.is_snapshot and metric.time not in by:
        each = f" group by {', '.join(periods.values())}" if periods else ""
        where = f"{time} in (select max({time}) from {table} where {where}{each})"
        columns[metric.time] = time
    columns |= periods
    listed = [f"{sql} as {quoted(name)}" for name, sql in columns.items()]
    positions = ", ".join(str(position + 1) for position in range(len(columns)))
    select = f"select {', '.join([*listed, f'{metric.sql} as {quoted(metric.name)}'])} from {table} where {where}"
    return f"{select} group by {positions} order by {positions}" if columns else select


def metric_view(metric: Metric, table: str) -> str:
    """Each grouping is worked out from the table's own rows, because distinct counts and ratios do not add up."""
    always = [metric.time] if metric.is_snapshot else []
    optional = [name for name in (metric.time, *metric.dimensions) if name not in always]
    groupings = dict.fromkeys((*(each for size in range(3) for each in combinations(optional, size)), tuple(optional)))

    def branch(grouping: Sequence[str]) -> str:
        grouped = [*always, *grouping]
        columns = [f"{quoted(n) if n in grouped else 'null'} as {quoted(n)}" for n in (*always, *optional)]
        label, value = (
            f"{sql_text(', '.join(sorted(grouping)))} as grouped_by",
            f"{metric.sql} as {quoted(metric.name)}",
        )
        group_by = f" group by {', '.join(map(quoted, grouped))}" if grouped else ""
        return f"select {', '.join([label, *columns, value])} from {table}{group_by}"

    return " union all ".join(map(branch, groupings))
