import csv
import io
import json
import pickle
import random

import pytest

from terrace.formats import delimited, limits
from terrace.formats.blocks import UnreadableFile

CLEAN = 'id,name,amount\n001,"Lee, Ann",5.10\n002,Zoë,7\n'
ROWS = [("id", "name", "amount"), ["001", "Lee, Ann", "5.10"], ["002", "Zoë", "7"]]


def test_line_break_inside_quotes_stays_in_its_row(read):
    assert read('id,note,amount\n1,"top\nshelf",5\n2,plain,7\n')[1:] == [
        ["1", "top\nshelf", "5"],
        ["2", "plain", "7"],
    ]


def test_each_file_is_read_by_its_own_header(read):
    assert read("id,qty\n1,50\n") == [("id", "qty"), ["1", "50"]]
    assert read("qty,id\n60,2\n") == [("qty", "id"), ["60", "2"]]


def test_stray_quote_is_text(read):
    rows = read('id,item\n1,12" pipe\n2,"say ""hi"""\n3,tap\n')
    assert [item for _, item in rows[1:]] == ['12" pipe', 'say "hi"', "tap"]


@pytest.mark.parametrize("rest", ["2,tap\n", "2,tap", '2,"tap"\n3,sink\n', ""])
def test_quote_that_never_closes_is_refused_by_line(refusal, rest):
    message = refusal(f'id,item\n1,"secret\n{rest}')
    assert message.startswith("line 2: a quote opens")
    assert "secret" not in message


def test_quotes_can_be_declared_ordinary_text(read):
    assert read('id\titem\n1\t"open\n2\t"a" b\n', "a.tsv", quoted=False)[1:] == [
        ["1", '"open'],
        ["2", '"a" b'],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 1),
        CLEAN.rstrip(),
        CLEAN + "\x1a",
        "\n" * 500 + CLEAN,
        CLEAN.replace("\n", "\n\n  \n,,\n"),
        CLEAN + ",,\n,,\n",
        "Sales report\n" + CLEAN,
        "Sales report\n\n" + CLEAN,
        "Sales report,,\n,,\n" + CLEAN,
        "Sales, March 2026\n\n" + CLEAN,
        '"Sales\nreport"\n' + CLEAN,
        '"Sales" report\n' + CLEAN,
        "Exported:,2026-03-01\nBy:,Ann\nRows:,2\nSystem:,till\nSite:,3\n" + CLEAN,
        "Exported,2026-03-01,\nBy,Ann,\n,,\n" + CLEAN,
        "Who,,Money\n" + CLEAN,
        "id;name;amount\n001;Lee, Ann;5.10\n002;Zoë;7\n",
        "id\tname\tamount\n001\tLee, Ann\t5.10\n002\tZoë\t7\n",
        "id|name|amount\n001|Lee, Ann|5.10\n002|Zoë|7\n",
        "sep=^\nid^name^amount\n001^Lee, Ann^5.10\n002^Zoë^7\n",
        'id, name, amount\n001, "Lee, Ann", 5.10\n002, Zoë, 7\n',
        '"id","name","amount"\n"001","Lee, Ann","5.10"\n"002","Zoë","7"\n',
    ],
)
def test_everyday_forms_give_the_clean_rows(read, text):
    assert read(text) == ROWS


def test_text_stays_text(read):
    cells = ["007", "12345678901234567890", "NA", " padded ", "", "null", "1e5", "\ufeff", "a\0"]
    assert read("a,b,c,d,e,f,g,h,i\n" + ",".join(cells))[1] == cells


@pytest.mark.parametrize(
    "header",
    [
        ("", "Name", "name"),
        ("id", "id", "id"),
        (" Prix (€) ", "a.b", ""),
        ("id", "", ""),
        ("area", "2025", "2026"),
    ],
)
@pytest.mark.parametrize("title", ["", "Report\n\n"])
def test_header_keeps_its_exact_names(read, header, title):
    assert read(title + ",".join(header) + "\n1,x,2\n2,y,3\n") == [header, ["1", "x", "2"], ["2", "y", "3"]]


def test_header_with_a_blank_name_over_text_rows_is_not_a_title(read):
    assert read(",name,city\na,Ann,Rome\n") == [("", "name", "city"), ["a", "Ann", "Rome"]]


def test_ragged_rows_stay_whole_and_in_place(read):
    text = 'a,b\n1,2\n3\n4,5,"six\r\nlines"\n"7"x,8\n9,10\n'
    assert read(text) == [("a", "b"), ["1", "2"], "3", '4,5,"six\r\nlines"', '"7"x,8', ["9", "10"]]


@pytest.mark.parametrize("rows", [["1,2,3", "4,5,6"], ["x,y,z"], ["x,y,", "1,2,"]])
def test_header_is_not_mistaken_for_a_title_when_every_row_is_too_long(read, rows):
    assert read("\n".join(["a,b", *rows])) == [("a", "b"), *rows]


def test_decimal_commas_do_not_hide_semicolons(read):
    assert read("id;amount\n1;2,5\n2;3,5\n")[1:] == [["1", "2,5"], ["2", "3,5"]]


def test_single_column_is_not_split(read):
    assert read("tags\na;b\nc\nd\n") == [("tags",), ["a;b"], ["c"], ["d"]]
    assert read("name\nLee, Ann\nKay, Bo\n", "a.tsv") == [("name",), ["Lee, Ann"], ["Kay, Bo"]]


@pytest.mark.parametrize(
    ("text", "option", "value", "header"),
    [
        ("name;amount, net\nx;1,5\n", "delimiter", ";", ("name", "amount, net")),
        ("Who,Sales,,Cost\nid,q1,q2,q3\n1,2,3,4\n", "header_row", 2, ("id", "q1", "q2", "q3")),
        ("001,5\n002,7\n", "columns", ["id", "n"], ("id", "n")),
        ("id,n\n1,5\n2,7\nTotal,12\n", "footer_rows", 0, ("id", "n")),
    ],
)
def test_ambiguous_file_names_the_option_that_settles_it(read, refusal, text, option, value, header):
    assert f"`{option}`" in refusal(text)
    assert read(text, **{option: value})[0] == header


def test_footer_rows_are_left_out_across_blocks(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1)
    rows = [[str(n), "x"] for n in range(203)]
    text = "id,n\n" + "".join(f"{n},x\n" for n in range(203)) + "Total,12\n\nSource: till\nEnd\n"
    assert read(text, footer_rows=3)[1:] == rows
    assert read("id,n\nEnd\n", footer_rows=2) == [("id", "n")]


def test_declared_columns_name_a_headerless_file_or_replace_its_header(read):
    expected = [("id", "n"), ["a", "5"]]
    assert read("a,5\n", columns=["id", "n"]) == expected
    assert read("ID,N\na,5\n", columns=["id", "n"]) == expected
    assert read('"Title\nx,y\na,5\n', columns=["id", "n"], header_row=2) == expected


def test_header_alone_gives_one_empty_block_and_nothing_gives_none(blocks):
    assert [(block.header, block.rows) for block in blocks("a,b\n\n")] == [(("a", "b"), 0)]
    assert blocks("") == blocks("\ufeff") == blocks("\n \n") == blocks(",,\n") == []


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_setting(read, refusal, encoding):
    assert "`encoding`" in refusal(CLEAN.encode(encoding))
    assert "`encoding`" in refusal("id,n\n1,é\n".encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding) == ROWS


def test_utf_16_with_no_mark_is_never_misread(refusal):
    assert "`encoding`" in refusal("id,n\n1,2\n".encode("utf-16-le"))
    assert "`encoding`" in refusal("id,n\n1,2\n", encoding="utf-16")


def test_undecodable_text_is_named_by_line(refusal):
    assert refusal(b"a,b\n" + b"1,2\n" * 9000 + b"3,\xe9\n4,5\n").startswith("line 9002:")


def test_limits_on_a_row(read, refusal, monkeypatch):
    assert len(read(f'a,b\n1,"{"x" * 200_000}"\n2\n')[1][1]) == 200_000
    assert "20,000 columns" in refusal("a," * 20_001)
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 100)
    assert refusal("a,b\n1," + "x" * 200).startswith("line 2: the row is longer")
    assert refusal('a,b\n1,"open\n' + "2,x\n" * 100).startswith("line 2: the row is longer")


def test_refusal_survives_the_trip_from_a_worker():
    error = pickle.loads(pickle.dumps(UnreadableFile("it is cut.", "Send it again.", "line 2")))
    assert (error.place, str(error)) == ("line 2", "line 2: it is cut. Send it again.")


@pytest.mark.parametrize("seed", range(40))
def test_written_rows_come_back_wherever_the_chunks_end(read, refusal, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", draw.choice([1, 7, 60, 900]))
    mark, end = draw.choice(",;\t|"), draw.choice(["\n", "\r\n", "\r"])
    pieces = ["a", "0", " ", ",", ";", "\t", '"', "\n", "\r\n", "\r", "é", "\\", "\ufeff", "\0", "\u2028"]
    lines, expected = [mark.join("abc")], [("a", "b", "c")]
    for _ in range(200):
        width = draw.choices([3, 2, 4], [40, 1, 1])[0]
        cells = ["".join(draw.choices(pieces, k=draw.randrange(4))) for _ in range(width)]
        cells[draw.randrange(width)] += "x"
        csv.writer(line := io.StringIO(), delimiter=mark).writerow(cells)
        lines.append(line.getvalue().removesuffix("\r\n"))
        expected.append(cells if width == 3 else lines[-1])
    text = end.join(lines) + end
    assert read(text) == expected
    assert refusal(text + '"open').startswith(f"line {len(text.encode().splitlines()) + 1}:")


def test_conformance_cases(read, shared_data):
    cases = sorted((shared_data / "csv-conformance/csvs").iterdir())
    assert len(cases) == 11
    for case in cases:
        header, *rows = read(case)
        expected = json.loads((case.parents[1] / "json" / f"{case.stem}.json").read_bytes())
        assert [dict(zip(header, row, strict=True)) for row in rows] == expected


def test_real_exports_need_no_options(read, shared_data):
    paths = [*shared_data.glob("payments-export/csv/*.csv"), *shared_data.glob("urban-health/*/*.csv")]
    assert len(paths) == 15
    for path in paths:
        with path.open(encoding="utf-8-sig", newline="") as text:
            header, *rows = filter(any, csv.reader(text))
        assert read(path) == [tuple(header), *rows], path.name
