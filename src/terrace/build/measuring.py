"""One pass over new files takes all that the gate and the planner need to know about them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, MapType, StructType

from terrace.build.frames import scan, sized
from terrace.dates import FIRST_DAY, LAST_DAY, NULL_DAY
from terrace.gates.measures import Measure, combined
from terrace.names import quoted
from terrace.warehouse import parquet
from terrace.warehouse.state import DataFile, Digest, summed_by_day

_EPOCH = date(1970, 1, 1).toordinal()


@dataclass(frozen=True, slots=True)
class Group:
    """The rows of one file that share a date and the values of `by`."""

    day: int
    by: tuple[Any, ...]
    digest: Digest
    values: tuple[Any, ...]


def measure(
    spark: SparkSession,
    paths: Sequence[Path],
    stored: StructType,
    date_column: str | None,
    measures: Sequence[Measure],
    by: Sequence[str] = (),
) -> dict[Path, list[Group]]:
    """Files with no rows are left out. Columns that start with `_` are terrace's, and not part of a digest."""
    counts = {path: count for path in paths if (count := parquet.footer(path).num_rows)}
    if not counts:
        return {}
    keys = {"_name": "_metadata.file_name", "_day": day_number(date_column)}
    keys |= {f"_by{index}": sql for index, sql in enumerate(by)}
    rows = scan(spark, counts, stored).selectExpr(
        "*", f"{_row_hash(stored)} as _hash", *(f"{sql} as {name}" for name, sql in keys.items())
    )
    sums = [
        "count(*)",
        "sum(shiftright(_hash, 32))",
        "sum(_hash & 4294967295)",
        *(each.sql for each in measures),
    ]
    found = sized(rows, sum(counts.values())).groupBy(*keys).agg(*map(F.expr, sums))
    named, groups, width = {path.name: path for path in counts}, defaultdict(list), len(keys)
    for row in found.collect():
        groups[named[row[0]]].append(Group(row[1], row[2:width], row[width : width + 3], row[width + 3 :]))
    return groups


def data_file(path: str, groups: Sequence[Group], measures: Sequence[Measure]) -> DataFile:
    return DataFile(
        path=path,
        rows=sum(group.digest[0] for group in groups),
        days=summed_by_day((group.day, group.digest) for group in groups),
        measures=totals_of(groups, measures),
    )


def totals_of(groups: Sequence[Group], measures: Sequence[Measure]) -> dict[str, Any]:
    return {each.key: combined(each, (g.values[index] for g in groups)) for index, each in enumerate(measures)}


def day_number(date_column: str | None) -> str:
    if date_column is None:
        return f"cast({NULL_DAY} as int)"
    day = f"least(greatest(unix_date({quoted(date_column)}) + {_EPOCH}, {FIRST_DAY}), {LAST_DAY})"
    return f"if({quoted(date_column)} is null, {NULL_DAY}, {day})"


def _row_hash(stored: StructType) -> str:
    parts = []
    for field in (field for field in stored if not field.name.startswith("_")):
        name = quoted(field.name)
        is_nested = isinstance(field.dataType, ArrayType | MapType | StructType)
        # xxhash64 skips nulls, so without the flag a value could move to the next column unseen.
        parts += [
            f"to_json({name}, map('timestampFormat', 'yyyyMMddHHmmssSSSSSS'))" if is_nested else name,
            f"{name} is null",
        ]
    return f"xxhash64({', '.join(parts)})"
