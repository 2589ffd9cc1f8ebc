"""Fixed-width text. Widths count characters, and the spaces that pad a field are not part of its value."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from terrace.formats.blocks import Block, Row, UnreadableFile, block_of, blocks_of
from terrace.formats.headers import TopRow, find_header, repeats_names
from terrace.formats.lines import BLANK, Lines
from terrace.formats.options import ReadOptions


def read_fixed_width(lines: Lines, options: ReadOptions) -> Iterator[Block]:
    if not options.widths:
        raise UnreadableFile("the fields' widths are not given.", "Set `widths`, such as [4, 10, 8].")
    spans = list(pairwise(accumulate(options.widths, initial=0)))

    def cut(line: str) -> list[str]:
        return [line[start:end].rstrip("\r\n").strip(" ") for start, end in spans]

    def row_of(line: str) -> Row:
        line = line.rstrip("\r\n")
        return cut(line) if _fits(line, *spans[-1], options) else line

    lines.skip_to(options.header_row or 1)
    if not (sample := lines.sample()):
        return
    if not options.columns and not options.header_row:
        numbered = enumerate(sample, lines.taken + 1)
        rows = [(number, row_of(line)) for number, line in numbered if line.strip(BLANK)]
        top = [TopRow(number, [row] if isinstance(row, str) else row) for number, row in rows]
        lines.skip_to(find_header(top, "line").number)
    has_header = not options.columns or options.header_row or repeats_names(cut(sample[0]), options.columns)
    names = cut(next(lines)) if has_header else []
    header = options.columns or tuple(names)
    yield block_of(header)
    yield from blocks_of(header, (row_of(line) for line in lines if line.strip(BLANK)))


def _fits(line: str, last_start: int, end: int, options: ReadOptions) -> bool:
    if len(line) >= end:
        return not line[end:].strip(BLANK)
    # A writer that counts bytes shifts every field after an accent.
    if not line.isascii() and len(line.encode(options.encoding or "utf-8")) == end:
        return False
    # A last field that is padded on its left reaches the line's end, unless the line was cut.
    return options.short_lines or (len(line) > last_start and line[last_start] != " ")
