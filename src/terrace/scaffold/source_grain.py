"""A first grain: columns that are never blank in the sample, and together tell its rows apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from terrace.scaffold.source_sample import Sample
from terrace.scaffold.source_types import IDENTIFIER, Column

_MOST_CANDIDATES = 16


@dataclass(frozen=True, slots=True)
class Grain:
    columns: list[str]
    note: str = ""
    is_resent: bool = False


def infer_grain(sample: Sample, columns: Sequence[Column], one_file_a_date: bool) -> Grain:
    rows = sample.rows
    ranked = [column.name for column in sorted(columns, key=_rank) if not rows[column.name].null_count]
    candidates = ranked[:_MOST_CANDIDATES]
    if not len(rows) or not candidates:
        return Grain([(ranked or [columns[0].name])[0]], "The sample shows no key. Set the grain.")
    first_id = next(filter(IDENTIFIER.search, candidates), None)
    if first_id and _is_unique([rows], [first_id]):
        return Grain([first_id])
    resent = "A key comes again in a later file, and the later row wins. Check that this is right."
    if first_id and one_file_a_date and _is_unique(sample.files, [first_id]):
        return Grain([first_id], resent, is_resent=True)
    if grain := _smallest([rows], candidates):
        return Grain(sorted(grain, key=rows.column_names.index))
    if grain := _smallest(sample.files, candidates):
        return Grain(sorted(grain, key=rows.column_names.index), resent, is_resent=True)
    note = "Rows repeat in the sample. Set the grain, or add `duplicates: latest_arrival` to keep the last."
    return Grain(candidates[:1], note)


def _rank(column: Column) -> int:
    if IDENTIFIER.search(column.name):
        return 0
    return 1 if column.kind in ("string", "date", "timestamp", "bigint") else 2


def _smallest(tables: Sequence[pa.Table], candidates: list[str]) -> list[str]:
    prefixes = (candidates[:length] for length in range(1, len(candidates) + 1))
    grain = next((prefix for prefix in prefixes if _is_unique(tables, prefix)), [])
    for name in reversed(grain[:-1]):
        if _is_unique(tables, without := [other for other in grain if other != name]):
            grain = without
    return grain


def _is_unique(tables: Sequence[pa.Table], names: list[str]) -> bool:
    return all(len(table.select(names).group_by(names).aggregate([])) == len(table) for table in tables)
