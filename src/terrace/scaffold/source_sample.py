"""The first rows of a feed's files, under the names that its raw view will have."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from terrace.errors import ProjectError
from terrace.formats.blocks import Block, UnreadableFile
from terrace.formats.headers import is_value
from terrace.formats.options import ReadOptions
from terrace.formats.read import read_file
from terrace.names import raw_view_names, spelling_key

_SAMPLE_CELLS = 30_000_000
_LIST_KEYS = {"data", "items", "records", "results", "rows", "value"}


@dataclass(frozen=True, slots=True)
class Sample:
    """A table for each file, with trimmed values and null for a blank."""

    files: list[pa.Table]
    optional: list[str]
    unparsed: int

    @property
    def rows(self) -> pa.Table:
        return pa.concat_tables(self.files)


def first_blocks(path: Path, options: ReadOptions, cells: int = 1) -> list[Block]:
    blocks = []
    try:
        for block in read_file(path, options):
            blocks.append(block)
            if (cells := cells - block.rows * len(block.header)) <= 0:
                break
    except UnreadableFile as error:
        how = " Give a setting here as --set NAME=VALUE." if "`" in error.remedy else ""
        place = ", ".join(filter(None, (str(path), error.place)))
        raise ProjectError(error.cause, error.remedy + how, place) from None
    except OSError as error:
        raise ProjectError(f"{error.strerror or error}.", "Check the file.", str(path)) from None
    return blocks


def take_sample(paths: Sequence[Path], options: ReadOptions) -> Sample:
    files = [first_blocks(path, options, _SAMPLE_CELLS // len(paths)) for path in paths]
    blocks = [block for file in files for block in file]
    spellings: dict[tuple[str, int], str] = {}
    for block in blocks:
        for key, spelling in zip(_keys(block), block.header, strict=True):
            spellings.setdefault(key, spelling)
    if not spellings:
        raise ProjectError("the file has no columns to declare.", "Give a file that holds data.", str(paths[0]))
    names = dict(zip(spellings, raw_view_names(list(spellings.values())), strict=True))

    def table_of(block: Block) -> pa.Table:
        columns = dict(zip(_keys(block), map(_trimmed, block.columns), strict=True))
        table = pa.table({name: columns.get(key, pa.nulls(block.rows, pa.string())) for key, name in names.items()})
        return table if block.unparsed is None else table.filter(block.unparsed.is_null())

    tables = [pa.concat_tables(map(table_of, file)) for file in files if file]
    present = [{key for block in file for key in _keys(block)} for file in files if file]
    optional = [name for key, name in names.items() if not all(key in keys for keys in present)]
    return Sample(tables, optional, sum(block.rows for block in blocks) - sum(map(len, tables)))


def layout_settings(blocks: Sequence[Block], name: str) -> dict[str, object]:
    """Settings for a file whose first reading shows a wrapper round its records, or no header."""
    if not blocks or not (block := blocks[0]).rows:
        return {}
    first = [column[0].as_py() or "" for column in block.columns]
    lists = [key for key, text in zip(block.header, first, strict=True) if text.startswith("[{")]
    is_json = "json" in (block.member or name).lower()
    if is_json and block.rows == len(lists) == 1:
        is_wrapper = len(first) <= 2 or lists[0].lower() in _LIST_KEYS or lists[0].lower() in name.lower()
        return {"records": lists[0]} if is_wrapper and "id" not in block.header else {}
    alike = [
        is_value(key) and len(key) > 4 and _shape(key) == _shape(text)
        for key, text in zip(block.header, first, strict=True)
    ]
    if any(alike) and not is_json:
        return {"columns": [f"column_{position + 1}" for position in range(len(first))]}
    return {}


def _shape(text: str) -> str:
    return re.sub(r"\d", "0", text)


def _keys(block: Block) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for key in map(spelling_key, block.header):
        keys.append((key, seen[key]))
        seen[key] += 1
    return keys


def _trimmed(column: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(text, ""), None, text)
