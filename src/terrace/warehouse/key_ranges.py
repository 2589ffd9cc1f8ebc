"""Rules out files that cannot hold a key, by the lowest and highest values in their Parquet footers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from terrace.warehouse import parquet
from terrace.warehouse.state import DataFile

type Ranges = dict[str, tuple[Any, Any]]
"""Each column's lowest and highest value, with text as bytes. A column that is left out can hold anything."""

_ORDERED_ALIKE = ("long", "integer", "short", "byte", "string")


def ranged_columns(fields: Iterable[Mapping[str, Any]], keys: Collection[str]) -> list[str]:
    """The keys whose values Spark, Parquet and Python all put in one order."""
    return [field["name"] for field in fields if field["name"] in keys and field["type"] in _ORDERED_ALIKE]


def ranges_of(paths: Iterable[Path], columns: Collection[str]) -> Ranges:
    found: dict[str, list[Any]] = {name: [] for name in columns}
    for footer in map(parquet.footer, paths):
        for group in map(footer.row_group, range(footer.num_row_groups)):
            chunks = {chunk.path_in_schema: chunk.statistics for chunk in map(group.column, range(group.num_columns))}
            for name in columns:
                found[name].append(chunks.get(name))
    return {
        name: (min(each.min_raw for each in statistics), max(each.max_raw for each in statistics))
        for name, statistics in found.items()
        if statistics and all(each and each.has_min_max and each.null_count == 0 for each in statistics)
    }


def overlapping(folder: Path, files: Sequence[DataFile], ranges: Ranges) -> list[DataFile]:
    def overlaps(file: DataFile) -> bool:
        own = ranges_of([folder / file.path], ranges)
        return all(low <= ranges[name][1] and ranges[name][0] <= high for name, (low, high) in own.items())

    return list(filter(overlaps, files) if ranges else files)
