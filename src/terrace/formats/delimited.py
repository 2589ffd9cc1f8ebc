"""CSV and TSV. Arrow parses each chunk that is regular, and the standard library parses the others."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from terrace.formats import limits
from terrace.formats.blocks import BLOCK_CHARACTERS, Block, Row, UnreadableFile, block_of, blocks_of
from terrace.formats.dialects import Dialect, find_dialect, parse, top_rows
from terrace.formats.headers import find_header, repeats_names
from terrace.formats.lines import BLANK, Lines
from terrace.formats.options import ReadOptions

_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;\s]*', re.IGNORECASE)
_LINES_TO_CLOSE_A_QUOTE = 1000


def read_delimited(lines: Lines, options: ReadOptions, usual_delimiter: str) -> Iterator[Block]:
    delimiter = options.delimiter
    if (sample := lines.sample()) and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        delimiter = delimiter or hint[1]
        next(lines)
    lines.skip_to(options.header_row or 1)
    if not (sample := lines.sample()):
        return
    dialect = find_dialect(sample, delimiter, usual_delimiter, options.quoted)
    header = _take_header(lines, sample, dialect, options)
    if not header:
        return
    if len(header) == 1 and not delimiter:
        dialect = Dialect(usual_delimiter, options.quoted)
    limits.check_columns(len(header))
    yield block_of(header)
    while chunk := _take_chunk(lines):
        if (columns := _regular_columns(chunk, len(header), dialect)) is not None:
            yield Block(None, header, columns)
        else:
            lines.give_back(chunk)
            yield from blocks_of(header, _rows_ahead(lines, len(header), dialect))


def _take_header(lines: Lines, sample: list[str], dialect: Dialect, options: ReadOptions) -> tuple[str, ...]:
    rows = top_rows(sample, lines.taken + 1, dialect)
    if options.columns and not options.header_row:
        if not rows or not repeats_names(rows[0].cells, options.columns):
            return options.columns
    elif rows and not options.header_row:
        lines.skip_to(find_header(rows, "line").number)
    for number, cells, text in parse(lines, lines.taken + 1, dialect):
        if "".join(cells).strip(BLANK) or (cells and options.header_row):
            return options.columns or tuple(cells)
        if not cells and "".join(text).strip(BLANK):
            remedy = "Set `delimiter` or `header_row`, or `quoted: false` if its quotes are ordinary text."
            raise UnreadableFile("the header has text after a closing quote.", remedy, f"line {number}")
    return ()


def _take_chunk(lines: Lines) -> str:
    """Tries to end outside quotes, since `_regular_columns` declines a chunk that does not."""
    parts = [lines.take_chunk(BLOCK_CHARACTERS)]
    quotes, extra = parts[0].count('"'), 0
    while quotes % 2 and len(parts) < _LINES_TO_CLOSE_A_QUOTE and extra < BLOCK_CHARACTERS:
        parts.append(next(lines, ""))
        quotes += parts[-1].count('"')
        extra += len(parts[-1])
    return "".join(parts)


def _regular_columns(chunk: str, width: int, dialect: Dialect) -> list[pa.Array] | None:
    # Arrow drops a byte-order mark at the start of its input, where here it would be part of a value.
    if dialect.spaced or not dialect.delimiter.isascii() or chunk[0] == "\ufeff":
        return None
    data = chunk.encode()
    if dialect.quoted and b'"' in data and not _is_well_quoted(data, dialect.delimiter):
        return None
    names = [str(position) for position in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(delimiter=dialect.delimiter, quote_char=dialect.quoted and '"', newlines_in_values=True),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return [column.combine_chunks() for column in _without_empty_rows(table).columns]


def _is_well_quoted(data: bytes, delimiter: str) -> bool:
    # Arrow accepts a quote that never closes, and text after a closing quote.
    ends = rf"\x{ord(delimiter):02x}\r\n"
    field = rf'(?:"(?:[^"]|"")*"|[^"{ends}][^{ends}]*)?'
    return bool(pc.match_substring_regex(pa.scalar(data), rf"\A{field}(?:[{ends}]{field})*\z").as_py())


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = pa.scalar(True)
    for column in table.columns:
        empty = pc.and_(empty, pc.equal(pc.ascii_ltrim(column, BLANK), ""))
        if not pc.any(empty).as_py():
            return table
    return table.filter(pc.invert(empty))


def _rows_ahead(lines: Lines, width: int, dialect: Dialect) -> Iterator[Row]:
    for _, cells, text in parse(lines, lines.taken + 1, dialect):
        if "".join(cells or text).strip(BLANK):
            yield cells if len(cells) == width else "".join(text).rstrip("\r\n")
        if not lines.ahead:
            return
