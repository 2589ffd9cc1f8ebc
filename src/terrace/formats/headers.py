"""Finds the header among a table's first rows, below any titles and export details."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from terrace.formats.blocks import UnreadableFile
from terrace.names import spelling_key

_VALUE = re.compile(r"[\W\d]*\d([\W\d]|[TZe](?![a-z]))*|#?N/?A|NULL|NaN")
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class TopRow:
    """A row that is not empty. `number` is its line in a text file, or its row in a sheet."""

    number: int
    cells: Sequence[str]
    height: int = 1

    @cached_property
    def filled(self) -> dict[int, str]:
        return {position: cell.strip() for position, cell in enumerate(self.cells) if cell.strip()}

    @cached_property
    def names(self) -> int:
        return sum(not is_value(cell) or bool(_YEAR.fullmatch(cell)) for cell in self.filled.values())


def is_value(cell: str) -> bool:
    """Whether the text is a number, a date or a missing value, and so hardly a column's name."""
    return bool(_VALUE.fullmatch(cell))


def repeats_names(cells: Sequence[str], names: Sequence[str]) -> bool:
    return list(map(spelling_key, cells)) == list(map(spelling_key, names))


def find_header(rows: Sequence[TopRow], unit: str) -> TopRow:
    widths = Counter(len(row.cells) for row in rows)
    usual = max(widths, key=lambda width: width * widths[width])
    rows = _below_titles(rows, usual)
    header = _below_details(rows, usual, unit)
    if not header.names:
        remedy = f"Set `columns` if the file has no header, or set `header_row` to {header.number}."
        raise UnreadableFile("the first row holds values, not names.", remedy, f"{unit} {header.number}")
    return header


def _below_titles(rows: Sequence[TopRow], usual: int) -> Sequence[TopRow]:
    start = next((index for index, row in enumerate(rows) if not _is_title(row, usual)), 0)
    if start == 0 or usual == 1:
        return rows
    first = rows[start]
    has_names = first.names == len(first.filled)
    is_set_apart = _follows_gap(rows, start) or len(rows[start - 1].cells) != usual
    if has_names or (is_set_apart and not is_value(_first(first))):
        return rows[start:]
    # Only values follow, so the last of the rows that looked like titles is the header.
    return rows[start - 1 :]


def _is_title(row: TopRow, usual: int) -> bool:
    is_detail = [cell.endswith(":") for cell in row.filled.values()] == [True, False]
    is_comment = _first(row).startswith("# ") and len(row.cells) != usual
    return len(row.filled) == 1 or is_detail or is_comment


def _below_details(rows: Sequence[TopRow], usual: int, unit: str) -> TopRow:
    """The first row, unless a fuller row of names lies below it."""
    if len(rows[0].filled) >= usual:
        return rows[0]
    named = [i for i, row in enumerate(rows) if len(row.cells) == usual and row.names == len(row.filled)]
    index = max(named, key=lambda i: rows[i].names, default=0)
    rival, above = rows[index], rows[:index]
    if not above or any(len(row.filled) >= rival.names for row in above):
        return rows[0]
    heads_values = _heads_values(rival, rows[index + 1 :])
    is_set_apart = _follows_gap(rows, index)
    are_slight = all(len(row.cells) != usual or len(row.filled) <= max(2, rival.names // 2) for row in above)
    if are_slight and (is_set_apart or (heads_values and above[-1].filled.keys() <= rival.filled.keys())):
        return rival
    if heads_values:
        cause = f"the header could be {unit} {rows[0].number} or {unit} {rival.number}."
        raise UnreadableFile(cause, "Set `header_row` to the one that names the columns.")
    return rows[0]


def _heads_values(row: TopRow, below: Sequence[TopRow]) -> bool:
    for position, name in row.filled.items():
        column = [other.filled[position] for other in below if position in other.filled]
        if column and not is_value(name) and all(map(is_value, column)):
            return True
    return False


def _follows_gap(rows: Sequence[TopRow], index: int) -> bool:
    return rows[index].number > rows[index - 1].number + rows[index - 1].height


def _first(row: TopRow) -> str:
    return next(iter(row.filled.values()), "")
