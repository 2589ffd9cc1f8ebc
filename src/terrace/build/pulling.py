"""Copies an outside table, or its rows since a cursor, to a Parquet file that then lands like any other."""

import uuid

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, DateType, NumericType, TimestampNTZType, TimestampType

from terrace.build.context import Context
from terrace.build.frames import scan
from terrace.build.outside import outside_rows, reading
from terrace.errors import ProjectError, suggest
from terrace.fingerprint import fingerprint
from terrace.names import quoted
from terrace.plan.arrivals import Arrival, stamp_of
from terrace.project.sources import Source
from terrace.warehouse.ledger import Pull

_USUAL_OVERLAP = {"seconds": 3600, "days": 1, "numbers": 1000}


def pull(context: Context, source: Source) -> list[Arrival]:
    """Nothing, if the rows are those of the last pull."""
    ledger, folder = context.known.ledger(source), context.scratch / uuid.uuid4().hex
    cursor = source.declared.jdbc.cursor if source.declared.jdbc else None
    # The rows of a held or withdrawn pull are asked for again.
    base = next((d for d in reversed(ledger.deliveries) if d.is_usable and d.pull), None) if cursor else None
    highest = base.pull.cursor if base and base.pull else None
    with reading(context, source):
        rows = outside_rows(context, source)
        rows.where(_since(source, rows, highest)).coalesce(1).write.parquet(str(folder))
    (file,) = folder.glob("part-*.parquet")
    rows = scan(context.spark, [file], rows.schema)
    pulled = Pull(rows=_digest(rows))
    last = ledger.deliveries[-1] if ledger.deliveries else None
    if last and last.pull and pulled.rows in (last.pull.rows, last.pull.overlap if last is base else None):
        return []
    if cursor:
        highest = rows.select(F.max(quoted(cursor)).cast("string")).collect()[0][0] or highest
        pulled = Pull(rows=pulled.rows, cursor=highest, overlap=_digest(rows.where(_since(source, rows, highest))))
    path = f"{source.lake_name}/{f'after-{base.id}' if base else 'whole'}.parquet"
    return [Arrival(path, file, stamp_of(file), 0, source.feeds[0], ledger.latest.get(path), pulled)]


def _since(source: Source, rows: DataFrame, highest: str | None) -> Column:
    jdbc = source.declared.jdbc
    if jdbc is None or jdbc.cursor is None:
        return F.lit(True)
    if jdbc.cursor not in rows.columns:
        remedy = suggest(jdbc.cursor, rows.columns, f"It has {', '.join(rows.columns)}.")
        raise ProjectError(f"{jdbc.table} has no column {jdbc.cursor} to be the cursor.", remedy, source.place)
    kind, column = rows.schema[jdbc.cursor].dataType, F.col(quoted(jdbc.cursor))
    unit = _unit_of(kind, source)
    overlap = F.lit(_USUAL_OVERLAP[unit] if jdbc.overlap is None else jdbc.overlap)
    start = F.lit(highest).cast(kind) - (F.make_dt_interval(secs=overlap) if unit == "seconds" else overlap)
    return F.lit(True) if highest is None else (column >= start) | column.isNull()


def _unit_of(kind: DataType, source: Source) -> str:
    if isinstance(kind, TimestampType | TimestampNTZType):
        return "seconds"
    if isinstance(kind, DateType | NumericType):
        return "days" if isinstance(kind, DateType) else "numbers"
    cause = f"the cursor is of type {kind.simpleString()}."
    raise ProjectError(cause, "Name a timestamp, a date or a number that grows with each change.", source.place)


def _digest(rows: DataFrame) -> str:
    """A database returns rows in any order."""
    text = F.to_json(
        F.struct("*"), dict.fromkeys(("timestampFormat", "timestampNTZFormat"), "yyyy-MM-dd HH:mm:ss.SSSSSS")
    )
    found = rows.select(F.count("*"), F.sum(F.xxhash64(text).cast("decimal(38, 0)"))).collect()[0]
    return fingerprint(rows.schema.simpleString(), found[0], str(found[1]))
