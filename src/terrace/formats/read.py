"""Reads a file as blocks of text, whatever its format and packing."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from terrace.formats import limits, packing
from terrace.formats.blocks import Block, UnreadableFile
from terrace.formats.footers import without_footer
from terrace.formats.lines import open_lines
from terrace.formats.options import Format, ReadOptions


def read_file(path: Path, options: ReadOptions) -> Iterator[Block]:
    """The file's rows in order. UnreadableFile can follow some blocks, which must then be discarded."""
    size = path.stat().st_size
    if not size:
        return
    with path.open("rb") as stream, _located(None):
        if path.suffix.lower() != ".zip":
            yield from _read(stream, path.name, size, options, is_file=True)
            return
        archive = zipfile.ZipFile(stream)
        for member in packing.data_members(path, archive, options.members):
            with _located(member.filename), packing.open_member(archive, member) as content:
                for block in _read(content, member.filename, size, options, is_file=False):
                    yield replace(block, member=member.filename)


@contextmanager
def _located(member: str | None) -> Iterator[None]:
    try:
        yield
    except UnreadableFile as error:
        place = ", ".join(filter(None, (member, error.place)))
        raise UnreadableFile(error.cause, error.remedy, place) from None
    except Exception as error:
        if not packing.is_damage(error):
            raise
        cause = "the packed file is cut short or damaged."
        raise UnreadableFile(cause, "Ask for it to be sent again.", member or "") from None


def _read(stream: IO[bytes], name: str, size: int, options: ReadOptions, is_file: bool) -> Iterator[Block]:
    kind = packing.format_of(name, options)
    if kind not in ("parquet", "excel"):
        blocks = _read_text(packing.unpack(stream, size), kind, options)
    elif is_file and not packing.is_gzip(stream):
        blocks = _read_binary(stream, kind, options)
    else:
        blocks = _read_spooled(packing.unpack(stream, size), kind, options)
    if kind not in ("json", "jsonl", "parquet"):
        blocks = without_footer(blocks, options.footer_rows)
    empty, has_rows = None, False
    for block in blocks:
        limits.check_columns(len(block.header))
        if block.rows:
            has_rows = True
            yield block
        else:
            empty = block
    if empty and not has_rows:
        yield empty


def _read_text(stream: packing.Unpacked, kind: Format, options: ReadOptions) -> Iterator[Block]:
    with open_lines(stream, options.encoding) as lines:
        if kind == "fixed_width":
            from terrace.formats.fixed_width import read_fixed_width

            yield from read_fixed_width(lines, options)
        elif kind in ("json", "jsonl"):
            from terrace.formats.json_records import read_json

            yield from read_json(lines, options, by_line=kind == "jsonl")
        else:
            from terrace.formats.delimited import read_delimited

            yield from read_delimited(lines, options, "\t" if kind == "tsv" else ",")


def _read_binary(file: IO[bytes], kind: Format, options: ReadOptions) -> Iterator[Block]:
    if kind == "parquet":
        from terrace.formats.parquet import read_parquet

        return read_parquet(file, options)
    from terrace.formats.excel import read_excel

    return read_excel(file, options)


def _read_spooled(stream: packing.Unpacked, kind: Format, options: ReadOptions) -> Iterator[Block]:
    # These formats are read from their end, and each seek in a packed stream would unpack it again.
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(stream, file)
        if file.tell():
            file.seek(0)
            yield from _read_binary(file, kind, options)
