"""Turns what was seen of each entity, and when, into its versions.

A piece is a row that held from `_first` up to `_end`. Neighbouring pieces with the same values are one version.
`_from` is its start as the table gives it, which the data's own time can put before `_first`.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import groupby

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from terrace.names import quoted
from terrace.project.jobs import VALID_FROM, VALID_TO, Declaration

PIECE_TIMES = ("_first", "_from", "_end")

type Span = tuple[datetime | None, datetime, datetime, datetime | None]
"""The extract before, the first and last extracts of the span, and the extract after."""


def spans_of(times: Sequence[datetime], earlier: Sequence[datetime], read: Collection[datetime]) -> list[Span]:
    """One span for each extract that is `read`, and one for each unbroken stretch of the `earlier` history."""
    places, around = {at: place for place, at in enumerate(earlier)}, [None, *times, None]
    spans = []
    for _, stretch in groupby(enumerate(times), lambda each: each[1] if each[1] in read else places[each[1]] - each[0]):
        positions = [position for position, _ in stretch]
        spans.append((around[positions[0]], times[positions[0]], times[positions[-1]], around[positions[-1] + 2]))
    return spans


def pieces_of_extracts(seen: DataFrame, spans: Sequence[Span], declared: Declaration) -> DataFrame:
    """`seen` has each row's extract time in `_at`."""
    rows = seen.join(_table_of(seen.sparkSession, spans), F.expr("_at = _start"))
    return _cut(rows, declared, "_at", "cast(null as timestamp)")


def pieces_of_history(history: DataFrame, spans: Sequence[Span], declared: Declaration) -> DataFrame:
    overlaps = f"{VALID_FROM} <= _last and ({VALID_TO} is null or {VALID_TO} > _start)"
    return _cut(history.join(_table_of(history.sparkSession, spans), F.expr(overlaps)), declared, VALID_FROM, VALID_TO)


def pieces_of_changes(seen: DataFrame, declared: Declaration) -> DataFrame:
    """Each row holds until the next of its entity. `_rank` orders rows as staging does."""
    if declared.changed_at:
        seen = seen.withColumn("_at", F.expr(f"coalesce(cast({quoted(declared.changed_at)} as timestamp), _at)"))
    window = f"over (partition by {', '.join(map(quoted, declared.entity))} order by _at, _rank)"
    if not declared.changed_at:
        seen = seen.selectExpr("*", f"max(_rank) {window} as _best").where("_rank = _best")
    pieces = seen.selectExpr("*", "_at as _first", "_at as _from", f"lead(_at) {window} as _end")
    return pieces.where("not _end <=> _first")


def versions(pieces: DataFrame, columns: Sequence[str], entity: Sequence[str]) -> DataFrame:
    types, names = dict(pieces.dtypes), [quoted(name) for name in columns]
    value = f"struct({', '.join(f'to_json({quoted(c)})' if 'map<' in types[c] else quoted(c) for c in columns)})"
    window = f"over (partition by {', '.join(map(quoted, entity))} order by _first)"
    edges = pieces.selectExpr(
        "*",
        f"not (lag(_end) {window} <=> _first and lag({value}) {window} <=> {value}) as _opens",
        f"coalesce(not (lead(_first) {window} = _end and lead({value}) {window} <=> {value}), true) as _closes",
    ).where("_opens or _closes")
    whole = edges.selectExpr(*names, "_first", "_from", "_opens", f"if(_closes, _end, lead(_end) {window}) as _end")
    return whole.where("_opens").selectExpr(
        *names,
        f"_from as {VALID_FROM}",
        f"if(lead(_first) {window} = _end, lead(_from) {window}, _end) as {VALID_TO}",
    )


def timestamp_sql(at: datetime | None) -> str:
    return f"timestamp'{at.isoformat()}'" if at else "cast(null as timestamp)"


def _table_of(spark: SparkSession, spans: Sequence[Span]) -> DataFrame:
    rows = ", ".join(f"({', '.join(map(timestamp_sql, span))})" for span in spans)
    return F.broadcast(spark.sql(f"select * from values {rows} as spans(_before, _start, _last, _after)"))


def _cut(rows: DataFrame, declared: Declaration, start: str, end: str) -> DataFrame:
    began = "_start"
    if declared.changed_at:
        # The extract before showed something else, so the data's own time counts only if it lies between the two.
        own = f"cast({quoted(declared.changed_at)} as timestamp)"
        began = f"if({own} <= _start and (_before is null or {own} > _before), {own}, _start)"
    return rows.selectExpr(
        "*",
        f"greatest({start}, _start) as _first",
        f"if({start} <= _start, {began}, {start}) as _from",
        f"if({end} is null or {end} > _last, _after, {end}) as _end",
    )
