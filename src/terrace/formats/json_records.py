"""JSON and JSON Lines. A record's keys are the columns, and a nested value stays JSON text."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from terrace.formats import limits
from terrace.formats.blocks import BLOCK_CELLS, BLOCK_CHARACTERS, Block, UnreadableFile
from terrace.formats.json_document import DECODER, Document
from terrace.formats.lines import BLANK, Lines
from terrace.formats.options import ReadOptions
from terrace.formats.values import Number, json_text, too_deep

type Key = str | tuple[str, int]
"""A column: a record's key, with a count if the record repeats it."""
type Record = dict[Key, str | None] | str

_DOCUMENT_START = re.compile(r"\s*(\[|\{[ \t]*[\r\n])")


class _Unparsed(str):
    __slots__ = ()


def read_json(lines: Lines, options: ReadOptions, by_line: bool) -> Iterator[Block]:
    # A document may be one line of any length, so its start is not read by lines.
    start = lines.text.read(1 << 12)
    if by_line and not options.records and not _DOCUMENT_START.match(start):
        lines.give_back(start + lines.text.readline(limits.ROW_CHARACTERS))
        lines.taken = 0
        # Sampling refuses UTF-16 that would otherwise pass as lines that are not JSON.
        lines.sample()
        return _blocks(_line_values(lines), lambda: lines.taken, options.decimal)
    document = Document(start, lines.text)
    path = options.records.removeprefix("$.").split(".") if options.records else []
    return _blocks(document.records(path), document.line, options.decimal)


def _line_values(lines: Lines) -> Iterator[tuple[object, int]]:
    for line in lines:
        if len(line) > limits.ROW_CHARACTERS:
            raise limits.row_too_long(lines.taken, "Check the `format` setting.")
        if not line.strip(BLANK):
            continue
        try:
            # Files that were joined end to end keep their byte-order marks.
            value = DECODER.decode(line.removeprefix("\ufeff"))
        except json.JSONDecodeError:
            value = None
        except RecursionError:
            raise too_deep(f"line {lines.taken}") from None
        yield value if isinstance(value, tuple) else _Unparsed(line.rstrip("\r\n")), len(line)


def _blocks(values: Iterator[tuple[object, int]], line: Callable[[], int], decimal: str) -> Iterator[Block]:
    keys: dict[Key, object] = {}
    records: list[Record] = []
    size = 0
    for value, length in values:
        try:
            record = _record(value, decimal)
        except UnreadableFile as error:
            raise UnreadableFile(error.cause, error.remedy, f"line {line()}") from None
        if records and (size >= BLOCK_CHARACTERS or len(records) * max(len(keys), 8) >= BLOCK_CELLS):
            yield _block(list(keys), records)
            records, size = [], 0
        if isinstance(record, dict) and not record.keys() <= keys.keys():
            keys |= dict.fromkeys(record)
            limits.check_columns(len(keys))
        records.append(record)
        size += length
    if records:
        yield _block(list(keys), records)


def _record(value: object, decimal: str) -> Record:
    if not isinstance(value, tuple):
        return value if isinstance(value, _Unparsed) else json_text(value)
    record: dict[Key, str | None] = {key: _cell(item, decimal) for key, item in value}
    if len(record) < len(value):
        seen: Counter[str] = Counter()
        for key, item in value:
            record[(key, seen[key]) if seen[key] else key] = _cell(item, decimal)
            seen[key] += 1
    return record


def _cell(value: object, decimal: str) -> str | None:
    if value is None or type(value) is str:
        return value
    return value.replace(".", decimal) if type(value) is Number else json_text(value)


def _block(keys: list[Key], records: list[Record]) -> Block:
    rows = [record if isinstance(record, dict) else {} for record in records]
    unparsed = [record if isinstance(record, str) else None for record in records]
    return Block(
        None,
        tuple(_escaped(key if isinstance(key, str) else key[0]) for key in keys),
        [_array([row.get(key) for row in rows]) for key in keys],
        _array(unparsed) if any(unparsed) or not keys else None,
    )


def _array(texts: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:
        return pa.array([text and _escaped(text) for text in texts], pa.string())


def _escaped(text: str) -> str:
    """JSON can spell half of an emoji, which UTF-8 cannot hold, so that half stays an escape."""
    return text.encode(errors="backslashreplace").decode()
