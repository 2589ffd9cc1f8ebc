import csv
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest

from terrace.errors import ProjectError
from terrace.extracts.writers import SHEET_ROWS, Rows, write_csv, write_excel

TEXTS = [
    "=1+1",
    "+44 20",
    "-cmd|x",
    "@SUM(A1)",
    "\t=1",
    "007",
    "1E5",
    "-12.5",
    "https://example.com",
    "<r>x</r>",
    "é\n,",
]


def rows_of(**columns):
    table = pa.table(columns)
    return Rows(table.schema, len(table), table.to_batches())


def test_csv_text_cannot_run_as_a_formula_and_numbers_keep_their_sign(tmp_path):
    write_csv(rows_of(text=TEXTS, number=[-1.5] * len(TEXTS)), path := tmp_path / "a.csv")
    with path.open(newline="", encoding="utf-8-sig") as stream:
        header, *rows = csv.reader(stream)
    assert header == ["text", "number"]
    assert rows == [[f"'{text}" if index < 5 else text, "-1.5"] for index, text in enumerate(TEXTS)]


def test_excel_text_stays_text(tmp_path):
    write_excel(rows_of(text=TEXTS), path := tmp_path / "a.xlsx")
    cells = [row[0] for row in openpyxl.load_workbook(path).active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(text, "s", None) for text in TEXTS]


def test_excel_gets_a_value_as_text_where_a_cell_would_change_it(tmp_path):
    noon = datetime(2026, 3, 1, 12, tzinfo=UTC)
    rows = rows_of(
        whole=[5, 1234567890123456789, None],
        money=[Decimal("1.10"), Decimal("12345678901234.56"), None],
        real=[0.25, float("nan"), None],
        day=[date(2026, 3, 1), date(1899, 1, 1), None],
        at=[noon, noon.replace(microsecond=1), None],
        other=[[1], [], [2]],
        flag=[True, False, None],
    )
    write_excel(rows, path := tmp_path / "a.xlsx")
    assert list(openpyxl.load_workbook(path).active.values)[1:] == [
        (5, 1.1, 0.25, datetime.fromisoformat("2026-03-01"), noon.replace(tzinfo=None), "[1]", True),
        ("1234567890123456789", "12345678901234.56", "nan", "1899-01-01", "2026-03-01 12:00:00.000001Z", "[]", False),
        (None, None, None, None, None, "[2]", None),
    ]


def test_what_excel_cannot_hold_is_refused(tmp_path):
    with pytest.raises(ProjectError, match="has 1,048,576 rows"):
        write_excel(Rows(pa.schema({"a": pa.int8()}), SHEET_ROWS + 1, []), tmp_path / "a.xlsx")
    with pytest.raises(ProjectError, match="text has 40,000 characters in row 1"):
        write_excel(rows_of(text=["x" * 40_000]), tmp_path / "a.xlsx")
