import pytest

LAYOUT = {"name": "a.dat", "widths": [3, 5, 6], "columns": ["id", "name", "n"]}
ROWS = [("id", "name", "n"), ["001", "Zoë", "12.50"], ["002", "", "-9"]]
TEXT = "001Zoë   12.50\n002         -9\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "  \n", "\n \n"])
def test_fields_lose_their_padding(read, end):
    assert read(TEXT.replace("\n", end), **LAYOUT) == ROWS


@pytest.mark.parametrize("title", ["", "Stays\n\n", "Hospital stays in the year 2026\n"])
def test_header_line_names_the_columns(read, title):
    assert read(title + "id name      n\n" + TEXT, "a.txt", widths=[3, 5, 6]) == ROWS


@pytest.mark.parametrize("line", ["003Ann   12.50X", "003Ann", "003Ann   12", "003Zoë 112.50"])
def test_line_that_does_not_fit_stays_whole(read, line):
    assert read(TEXT + line, **LAYOUT) == [*ROWS, line]


def test_trimmed_lines(read):
    assert read("003Ann  ab\n", **LAYOUT)[1] == ["003", "Ann", "ab"]
    assert read("003Ann\n", **LAYOUT, short_lines=True)[1] == ["003", "Ann", ""]


def test_widths_are_needed(refusal):
    assert "`widths`" in refusal(TEXT, "a.txt", format="fixed_width")
