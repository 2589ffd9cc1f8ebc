"""The SQL that the peers share: each table's query, whole or narrowed to the deliveries from a date."""

from collections.abc import Callable

from benchmarks.pipelines.definition import LOOKBACK_DAYS, Feed, Model, Pipeline


def text_schema(feed: Feed) -> str:
    return ", ".join([*(f"{name} string" for name in feed.columns), "delivered date"])


def is_recent(column: str | None, start: str) -> str:
    return f"{column} >= date_sub({start}, {LOOKBACK_DAYS})"


def query(
    pipeline: Pipeline, table: Feed | Model, rule: int, ref: Callable[[str], str], start: str | None = None
) -> str:
    """`start` is SQL for the first delivery date to apply."""
    if isinstance(table, Feed):
        rank = f"row_number() over (partition by {', '.join(table.grain)} order by delivered desc)"
        new = f" where delivered >= {start}" if start else ""
        ranked = f"select *, {rank} as arrival from {ref(table.raw)}{new}"
        return f"select {table.casts}, delivered as _delivered from ({ranked}) as ranked where arrival = 1"

    def narrowed(name: str) -> str:
        source = pipeline.tables[name]
        if not start or not source.date:
            return ref(name)
        is_row_for_row = isinstance(source, Feed) and source.grain == table.grain
        condition = f"_delivered >= {start}" if is_row_for_row else is_recent(source.date, start)
        return f"(select * from {ref(name)} where {condition})"

    return table.query(rule, narrowed)
