"""How a delimited file separates its fields, and its rows as a strict parser reads them."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from terrace.formats import limits
from terrace.formats.blocks import UnreadableFile
from terrace.formats.headers import TopRow
from terrace.formats.lines import BLANK

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_CLOSE_THE_QUOTE = "Have the file corrected, or set `quoted: false` if its quotes are ordinary text."


@dataclass(frozen=True, slots=True)
class Dialect:
    delimiter: str
    quoted: bool
    spaced: bool = False


def parse(lines: Iterable[str], first_line: int, dialect: Dialect) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row's line number, cells and lines. A line with text after a closing quote has no cells."""
    row_lines: list[str] = []
    number = first_line

    def recorded() -> Iterator[str]:
        size = 0
        for line in lines:
            size = len(line) + (size if row_lines else 0)
            if size > limits.ROW_CHARACTERS:
                raise limits.row_too_long(number, f"A quote may never close. {_CLOSE_THE_QUOTE}")
            row_lines.append(line)
            yield line
        if row_lines:
            raise _open_quote(number)

    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    reader = csv.reader(
        recorded(),
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.spaced,
        strict=True,
    )
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Over several lines, an open quote has met a later row's quote, and swallowed the rows between.
            if len(row_lines) > 1:
                raise _open_quote(number) from None
            cells = []
        yield number, cells, row_lines
        number += len(row_lines)
        row_lines = []


def _open_quote(line: int) -> UnreadableFile:
    return UnreadableFile("a quote opens in this row and never closes.", _CLOSE_THE_QUOTE, f"line {line}")


def top_rows(sample: list[str], first_line: int, dialect: Dialect) -> list[TopRow]:
    rows = []
    # The sample may end inside a quoted field. A real fault is met again when the rows are read.
    with suppress(UnreadableFile):
        for number, cells, lines in parse(sample, first_line, dialect):
            if "".join(cells or lines).strip(BLANK):
                rows.append(TopRow(number, cells or ["".join(lines)], len(lines)))
    return rows


def find_dialect(sample: list[str], declared: str | None, usual: str, quoted: bool) -> Dialect:
    """The delimiter that splits the most lines into the same number of fields."""
    if declared:
        return _with_spacing(sample, Dialect(declared, quoted))
    text = "".join(sample)
    dialects = [_with_spacing(sample, Dialect(mark, quoted)) for mark in _DELIMITERS if mark in text]
    fits = {dialect: fit for dialect in dialects if (fit := _fit(top_rows(sample, 1, dialect)))}
    best = [dialect for dialect, fit in fits.items() if fit == max(fits.values())]
    if not best or (usual == "\t" and ("\t" in text or fits[best[0]][0] < len(sample))):
        return Dialect(usual, quoted)
    if len(best) > 1:
        cause = f"the fields could be separated by {' or by '.join(_DELIMITERS[d.delimiter] for d in best)}."
        raise UnreadableFile(cause, "Set `delimiter`.")
    return best[0]


def _fit(rows: list[TopRow]) -> tuple[int, int] | None:
    lines: Counter[int] = Counter()
    for row in rows:
        lines[len(row.cells)] += row.height
    return max(((count, width) for width, count in lines.items() if width > 1), default=None)


def _with_spacing(sample: list[str], dialect: Dialect) -> Dialect:
    """A space belongs to the delimiter only if it comes before every unquoted field, in the header too."""
    mark = dialect.delimiter
    if f"{mark} " not in next((line for line in sample if mark in line), ""):
        return dialect
    # Splitting at the quotes leaves what is outside them at the even positions.
    outside = '"'.join("".join(sample).split('"')[::2])
    followers = {part[:1] for part in outside.split(mark)[1:]}
    return replace(dialect, spaced=" " in followers and followers <= {" ", '"', "\r", "\n", ""})
