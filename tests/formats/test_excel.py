import io
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
from openpyxl import Workbook

TABLE = [["id", "n"], ["001", 5], ["002", 7.5]]
ROWS = [("id", "n"), ["001", "5"], ["002", "7.5"]]


def workbook(hidden=(), cells=(), **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for address in cells:
            sheet[address] = "stray"
    book.save(file := io.BytesIO())
    return file.getvalue()


def with_xml(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def test_cells_become_exact_text(read):
    cases = [
        (" 007 ", " 007 "),
        (123456789012345, "123456789012345"),
        (1.1 * 3, "3.3"),
        (1e-7, "0.0000001"),
        (True, "TRUE"),
        (None, ""),
        ("#N/A", "#N/A"),
        (date(2026, 3, 1), "2026-03-01"),
        (datetime.fromisoformat("2026-03-01 09:30:05"), "2026-03-01 09:30:05"),
        (time(9, 30), "09:30:00"),
        (timedelta(hours=26, minutes=5), "26:05:00"),
    ]
    content = workbook(Data=[["key", "value"], *(["k", value] for value, _ in cases)])
    assert [text for _, text in read(content, "a.xlsx")[1:]] == [text for _, text in cases]


@pytest.mark.parametrize(
    "rows",
    [
        [["Report"], [], *TABLE],
        [["Exported:", date(2026, 3, 1)], [], *TABLE],
        [[], [], *([None, None, *row] for row in TABLE)],
        [*TABLE[:2], [], [" "], TABLE[2]],
    ],
)
def test_everyday_layouts_give_the_clean_rows(read, rows):
    assert read(workbook(Data=rows), "a.xlsx") == ROWS


def test_errors_keep_their_place_in_an_offset_table(read):
    rows = [[], [None, "id", "n"], [None, "#REF!", "#DIV/0!"]]
    assert read(workbook(Data=rows), "a.xlsx") == [("id", "n"), ["#REF!", "#DIV/0!"]]


def test_formula_gives_its_saved_result_or_is_refused(read, refusal):
    content = workbook(Data=[["id", "n"], ["a", "=1/2"]])
    assert refusal(content, "a.xlsx").startswith("sheet Data, row 2: a formula has no saved result")
    for saved, text in [
        (b"><f>1/2</f><v>0.5</v>", "0.5"),
        (b' t="e"><f>1/2</f><v>#N/A</v>', "#N/A"),
        (b' t="str"><f>1/2</f><v></v>', ""),
    ]:
        assert read(with_xml(content, b"><f>1/2</f><v />", saved), "a.xlsx")[1] == ["a", text]


def test_the_only_visible_table_is_read(read):
    content = workbook(Notes=[["Read me"], ["first"]], Data=TABLE, Lists=TABLE, Sheet3=[], hidden=["Lists"])
    assert read(content, "a.xlsx") == ROWS


def test_several_tables_need_the_sheet(read, refusal):
    content = workbook(North=[["a", "b"]], **{"2026": TABLE})
    assert "Set `sheet` to one of: North, 2026." in refusal(content, "a.xlsx")
    assert "no sheet named South" in refusal(content, "a.xlsx", sheet="South")
    assert read(content, "a.xlsx", sheet=2026) == ROWS
    assert read(content, "a.xlsx", sheet="north") == [("a", "b")]


def test_options_place_the_table(read):
    content = workbook(Data=[[], ["a", "b"], *TABLE, ["Total", 12.5]])
    assert read(content, "a.xlsx", header_row=3, footer_rows=1, decimal=",")[1:] == [
        ["001", "5"],
        ["002", "7,5"],
    ]
    content = workbook(Data=[["001", 5], ["002", 7, "extra"]])
    assert read(content, "a.xlsx", columns=["id", "n"])[1:] == [["001", "5"], "002\t7\textra"]


def test_empty_workbook_gives_nothing(blocks):
    assert blocks(workbook(Data=[]), "a.xlsx") == []


def test_far_stray_cell_is_refused_before_the_sheet_is_loaded(refusal):
    assert "50,000,000 cells" in refusal(workbook(Data=TABLE, cells=["BA1000000"]), "a.xlsx")


def test_text_or_a_cut_file_is_not_a_workbook(refusal):
    assert "not a workbook" in refusal("id,n\n1,2\n", "a.xls")
    assert "not a workbook" in refusal(workbook(Data=TABLE)[:-200], "a.xlsx")
