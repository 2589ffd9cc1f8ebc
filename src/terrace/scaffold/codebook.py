"""Finds and reads a data block's codebook, and says where it and the data disagree."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from terrace.errors import ProjectError, suggest
from terrace.formats.options import ReadOptions
from terrace.names import snake_case, spelling_key
from terrace.project.codebooks import BLOCK_FILES, STANDARD_FIELDS
from terrace.scaffold.source_sample import first_blocks, take_sample
from terrace.scaffold.source_types import can_be

_CODEBOOK_SUFFIXES = (".xlsx", ".csv", ".parquet")
_MOST_CELLS = 10_000_000
_HEADINGS = (
    (STANDARD_FIELDS[0], "var_name", "variable_name", "variable", "field_name", "column", "field", "name"),
    (STANDARD_FIELDS[1], "description", "var_def", "definition", "var_label", "label"),
    (STANDARD_FIELDS[2], "type", "data_type"),
)
_CASTS = {"integer": "bigint"} | {name: name for name in ("string", "double", "boolean", "date", "timestamp")}
_DECIMAL = re.compile(r"decimal\(\d+,\d+\)")
_FAMILIES: dict[str, Callable[[pa.DataType], bool]] = {
    "integer": pa.types.is_integer,
    "double": pa.types.is_floating,
    "boolean": pa.types.is_boolean,
    "date": pa.types.is_date,
    "timestamp": pa.types.is_timestamp,
    "string": lambda kind: "string" in str(kind) and not pa.types.is_nested(kind),
}


@dataclass(frozen=True, slots=True)
class Block:
    id: str
    data: Path
    codebook: Path


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    description: str
    type: str
    facts: dict[str, str]

    @property
    def cast(self) -> str:
        """Its type in Spark, or blank if it has none that is known."""
        return self.type if _DECIMAL.fullmatch(self.type) else _CASTS.get(self.type, "")

    @property
    def note(self) -> dict[str, str]:
        stated = {"description": self.description, "type": self.type}
        return {name: text for name, text in stated.items() if text} | self.facts


@dataclass(frozen=True, slots=True)
class Codebook:
    """A standard one has the headings of the block standard."""

    path: Path
    entries: list[Entry]
    is_standard: bool

    def entry_for(self, column: str) -> Entry | None:
        alike = [entry for entry in self.entries if spelling_key(entry.name) == spelling_key(column)]
        return next((entry for entry in alike if entry.name == column), next(iter(alike), None))


def block_of(files: Sequence[Path], codebook: Path | None) -> Block | None:
    """The block that the files are, if they are one: a folder, or a fact table with its codebook."""
    if len(files) == 1 and files[0].is_dir():
        inside = [
            path for path in sorted(files[0].iterdir()) if path.is_file() and not path.name.startswith((".", "~$"))
        ]
        if not any(map(_is_codebook, inside)):
            return None
        files = [path for path in inside if path.suffix.lower() in _CODEBOOK_SUFFIXES]
    points = (f"__{BLOCK_FILES[2]}", "__transactional")
    books = [codebook] if codebook else list(filter(_is_codebook, files))
    data = [path for path in files if path not in books and not path.stem.endswith(points)]
    if not data or (len(data) > 1 and not books):
        return None
    id = data[0].stem.removesuffix(f"__{BLOCK_FILES[0]}")
    beside = (data[0].with_name(f"{id}{gap}codebook{suffix}") for gap in ("__", "_") for suffix in _CODEBOOK_SUFFIXES)
    books = books or list(filter(Path.is_file, beside))
    if len(data) > 1 or len(books) > 1:
        cause = f"a block is one table and one codebook, and these are {', '.join(p.name for p in (*data, *books))}."
        raise ProjectError(cause, "Add one table at a time, with --codebook.", str(data[0].parent))
    if all(data[0].with_name(f"{id}{end}.parquet").exists() for end in points):
        cause = f"the block {id} has both a transcational and a transactional file."
        raise ProjectError(cause, "Delete the one that is out of date.", str(data[0].parent))
    return Block(id, data[0], books[0]) if books else None


def read_codebook(path: Path) -> Codebook:
    rows: list[dict[str, str]] = []
    for block in first_blocks(path, _options(path), _MOST_CELLS):
        if block.unparsed is not None:
            line = len(rows) + block.unparsed.is_valid().index(True).as_py() + 2
            raise ProjectError(
                "the row has too many or too few fields.", "Quote text that holds a comma.", f"{path}, row {line}"
            )
        cells = zip(*(column.to_pylist() for column in block.columns), strict=True)
        rows += [
            {snake_case(h): (cell or "").strip() for h, cell in zip(block.header, row, strict=True)} for row in cells
        ]
    headings = list(rows[0]) if rows else []
    name, description, kind = (next((each for each in known if each in headings), "") for known in _HEADINGS)
    if not (name and description):
        remedy = f"Give it the headings {', '.join(STANDARD_FIELDS)} in its first row, and a row for each column."
        raise ProjectError("the codebook does not name and describe columns.", remedy, str(path))
    taken = (name, description, kind, "description", "type", "")
    entries = [
        Entry(
            row[name],
            row[description],
            "".join(row.get(kind, "").lower().split()) if kind else "",
            {heading: text for heading, text in row.items() if text and heading not in taken},
        )
        for row in rows
        if any(row.values())
    ]
    return Codebook(path, entries, (name, description) == STANDARD_FIELDS[:2])


def gaps_between(book: Codebook, data: Path, header: Sequence[str]) -> list[str]:
    """One line for each fault of each column."""
    gaps = [f"entry {number}: has no column_name" for number, entry in enumerate(book.entries, 1) if not entry.name]
    gaps += [
        f"{name}: is listed {n} times" for name, n in Counter(e.name for e in book.entries if e.name).items() if n > 1
    ]
    matched = {column: book.entry_for(column) for column in header}
    spare = [entry.name for entry in book.entries if entry.name and entry not in matched.values()]
    stored = _stored_types(data)
    sample = take_sample([data], ReadOptions()).rows if book.is_standard and stored is None else None
    for position, (column, entry) in enumerate(matched.items()):
        label = column or f"column {position + 1}, which has no name"
        if entry is None:
            gaps.append(f"{label}: is in the data, but not in the codebook. {suggest(column, spare)}".strip())
            continue
        if not entry.description:
            gaps.append(f"{label}: has no description")
        if not entry.cast and (entry.type or book.is_standard):
            said = f"the type {entry.type}" if entry.type else "no type"
            gaps.append(f"{label}: has {said}. The types are string, integer, double, boolean and date")
        elif entry.cast and stored and stored[column] not in (entry.type, "null"):
            gaps.append(f"{label}: is {entry.type} in the codebook, but {stored[column]} in the data")
        elif sample is not None and not can_be(entry.type, sample.column(position)):
            gaps.append(f"{label}: is {entry.type} in the codebook, but has values that are not")
    return gaps + [f"{name}: is in the codebook, but not in the data" for name in dict.fromkeys(spare)]


def _options(codebook: Path) -> ReadOptions:
    """A workbook's codebook is its first sheet. The reader reports a file that is not a workbook."""
    with suppress(CalamineError):
        if codebook.suffix.lower() == ".xlsx":
            return ReadOptions(sheet=CalamineWorkbook.from_path(codebook).sheet_names[0], footer_rows=0)
    return ReadOptions()


def _is_codebook(path: Path) -> bool:
    return path.stem.lower().endswith("_codebook") or path.stem.lower() == "codebook"


def _stored_types(data: Path) -> dict[str, str] | None:
    if data.suffix.lower() != ".parquet":
        return None

    def family(kind: pa.DataType) -> str:
        if pa.types.is_decimal(kind):
            return f"decimal({kind.precision},{kind.scale})"
        return next((name for name, is_one in _FAMILIES.items() if is_one(kind)), str(kind))

    return {field.name: family(field.type) for field in pq.read_schema(data)}
