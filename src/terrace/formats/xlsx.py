"""What calamine does not tell of a sheet: its size before loading, and cells that it reads as blank."""

import io
import re
import zipfile
from collections import defaultdict
from typing import IO
from xml.etree import ElementTree

from terrace.formats import limits
from terrace.formats.blocks import UnreadableFile

type Cells = dict[int, dict[int, str | None]]
"""By row number and column position: an error such as #N/A, or None for a formula that has no result."""

_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_ADDRESS = re.compile(rb' r="([A-Z]{1,3})(\d+)"')
_FILLED = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_ERROR = re.compile(rb' t="e"[^>/]*>(?:<(?:\w+:)?f\b[^>]*>(?:[^<]*</(?:\w+:)?f>)?)?<(?:\w+:)?v>([^<]+)')
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_STRETCH = 1 << 22


def check_size(file: IO[bytes]) -> None:
    size = file.seek(0, io.SEEK_END)
    if zipfile.is_zipfile(file):
        size = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
    if size > limits.WORKBOOK_BYTES:
        cause = f"the workbook unpacks to more than {limits.WORKBOOK_BYTES >> 20} MiB."
        raise UnreadableFile(cause, "Ask for the sheet as CSV.")


def inspect_sheet(file: IO[bytes], name: str) -> Cells:
    xml = _sheet_xml(file, name)
    _check_area(xml, name)
    cells: Cells = defaultdict(dict)
    for found in (*_ERROR.finditer(xml), *_UNCALCULATED.finditer(xml)):
        start = xml.rfind(b' r="', 0, xml.index(b">", found.start()))
        # A formula whose result is empty text is marked as text, and that is a result.
        if (address := _ADDRESS.match(xml, start)) and b't="str"' not in xml[start : found.start()]:
            cells[int(address[2])][_position(address[1])] = found[1].decode() if found.groups() else None
    return cells


def _sheet_xml(file: IO[bytes], name: str) -> bytes:
    if not zipfile.is_zipfile(file) or _BOOK not in (archive := zipfile.ZipFile(file)).namelist():
        return b""
    try:
        sheets = ElementTree.fromstring(archive.read(_BOOK)).iterfind(".//{*}sheet")
        ids = {v for s in sheets if s.get("name") == name for k, v in s.items() if k.endswith("}id")}
        links = ElementTree.fromstring(archive.read(_LINKS))
        targets = [link.attrib["Target"].lstrip("/") for link in links if link.get("Id") in ids]
        return archive.read("xl/" + targets[0].removeprefix("xl/"))
    except LookupError, ElementTree.ParseError:
        raise UnreadableFile("the workbook is damaged.", "Open it in a spreadsheet and save it.") from None


def _check_area(xml: bytes, name: str) -> None:
    # Calamine allocates every cell up to the furthest, so one stray cell can end the process.
    rows = columns = 0
    for start in range(0, len(xml), _STRETCH):
        if addresses := _FILLED.findall(xml, start, start + _STRETCH + 100):
            rows = max(rows, int(addresses[-1][1]))
            columns = max(columns, *(_position(letters) + 1 for letters in dict(addresses)))
    if rows * columns > limits.SHEET_CELLS:
        cause = f"{rows:,} rows by {columns:,} columns is more than {limits.SHEET_CELLS:,} cells."
        raise UnreadableFile(cause, "Clear stray cells, or ask for the sheet as CSV.", f"sheet {name}")


def _position(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1  # type: ignore[no-any-return]
