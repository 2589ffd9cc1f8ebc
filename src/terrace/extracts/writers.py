"""Writes rows as Parquet, or as CSV or Excel in which text stays text."""

import codecs
import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import xlsxwriter

from terrace.errors import ProjectError
from terrace.formats.parquet import exact_text
from terrace.names import FORMULA

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS, CELL_DIGITS = 1_048_575, 16_384, 32_767, 15
_FIRST_SHEET_DATE = date(1900, 3, 1)
_INSTEAD = "Deliver it as csv or parquet."


@dataclass(frozen=True, slots=True)
class Rows:
    schema: pa.Schema
    count: int
    batches: Iterable[pa.RecordBatch]


def write_parquet(rows: Rows, path: Path) -> None:
    with pq.ParquetWriter(path, rows.schema) as writer:
        for batch in rows.batches:
            writer.write_batch(batch)


def write_csv(rows: Rows, path: Path) -> None:
    def guarded(text: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(text, FORMULA, r"'\1", max_replacements=1)

    def cells(column: pa.Array) -> pa.Array:
        return guarded(column) if pa.types.is_string(column.type) else exact_text(column, ".")

    schema = pa.schema(dict.fromkeys(guarded(pa.array(rows.schema.names)).to_pylist(), pa.string()))
    with path.open("wb") as stream:
        # Without the mark, Excel reads UTF-8 as the machine's own code page.
        stream.write(codecs.BOM_UTF8)
        with pyarrow.csv.CSVWriter(stream, schema) as writer:
            for batch in rows.batches:
                writer.write_batch(pa.record_batch(list(map(cells, batch.columns)), schema=schema))


def write_excel(rows: Rows, path: Path) -> None:
    for what, count, limit in (("rows", rows.count, SHEET_ROWS), ("columns", len(rows.schema), SHEET_COLUMNS)):
        if count > limit:
            raise ProjectError(f"the table has {count:,} {what}, and an Excel sheet holds {limit:,}.", _INSTEAD)
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": str(path.parent)}) as book:
        sheet, names, number = book.add_worksheet(), rows.schema.names, 0
        styles = {kind: book.add_format({"num_format": spelling}) for kind, spelling in _STYLES.items()}

        def write(column: int, value: object, text: str) -> None:
            if (cell := _cell(value)) is not None:
                sheet.write(number, column, cell, styles.get(type(cell)))
            elif len(text) > CELL_CHARACTERS:
                cause = f"{names[column]} has {len(text):,} characters in row {number:,}, more than a cell holds."
                raise ProjectError(cause, _INSTEAD)
            elif text.startswith("<r>"):
                # XlsxWriter takes such text for its own markup, unless it comes in pieces.
                sheet.write_rich_string(number, column, text[0], text[1], text[2:], styles[str])
            else:
                sheet.write_string(number, column, text, styles[str])

        sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            sheet.set_column(column, column, max(len(name) + 2, 19 if "time" in str(rows.schema.types[column]) else 12))
            write(column, name, name)
        for batch in rows.batches:
            cells = (zip(each.to_pylist(), exact_text(each, ".").to_pylist(), strict=True) for each in batch.columns)
            for row in zip(*cells, strict=True):
                number += 1
                for column, (value, text) in enumerate(row):
                    if value is not None:
                        write(column, value, text)


_STYLES = {str: "@", date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}


def _cell(value: object) -> object:
    """The value as a number, boolean or date, or None if a sheet could keep it exact only as text."""
    match value:
        case bool():
            return value
        case float():
            return value if math.isfinite(value) else None
        case int() | Decimal():
            digits = "".join(map(str, Decimal(value).as_tuple().digits)).rstrip("0")
            return value if len(digits) <= CELL_DIGITS and abs(value) < 10**CELL_DIGITS else None
        case datetime():
            moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return moment if moment.date() >= _FIRST_SHEET_DATE and not moment.microsecond % 1000 else None
        case date():
            return value if value >= _FIRST_SHEET_DATE else None
    return None
