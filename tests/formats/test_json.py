import json
import random

import pytest

from terrace.formats import json_document, json_records, limits

ROWS = [("id", "n"), ["a", "1.50"], ["b", None]]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "text",
    [
        '{"id": "a", "n": 1.50}\n{"n": null, "id": "b"}\n',
        '\ufeff\r\n{"id": "a", "n": 1.50}\r\n \r\n{"id": "b"}',
        '[{"id": "a", "n": 1.50}, {"id": "b"}]',
        '{\n "id": "a",\n "n": 1.50\n}\n{\n "id": "b"\n}',
    ],
)
def test_arrays_lines_and_objects_give_the_same_rows(read, text, name):
    assert read(text, name) == ROWS


def test_numbers_keep_their_digits_and_nested_values_stay_json(read):
    text = '{"a": 123456789012345678901234567890, "b": 0.10, "c": 1E-7, "d": true,'
    text += '"e": {"x": [1.10, "\\u00e9", NaN]}}'
    expected = ["123456789012345678901234567890", "0.10", "1E-7", "true", '{"x":[1.10,"é","NaN"]}']
    assert read(text, "a.json")[1] == expected


def test_numbers_take_the_sources_decimal_mark(read):
    assert read('{"a": 1.5, "b": "1.5", "c": [1.5]}', "a.json", decimal=",")[1] == ["1,5", "1.5", "[1.5]"]


def test_repeated_and_blank_keys_survive(read):
    assert read('{"a": 1, "A": 2, "": 3, "a": 4}', "a.json") == [("a", "A", "", "a"), ["1", "2", "3", "4"]]


def test_half_an_emoji_stays_an_escape(read):
    assert read('{"a": "x\\ud83d"}', "a.jsonl")[1] == ["x\\ud83d"]


def test_line_that_is_not_a_record_stays_whole_and_in_place(read):
    assert read('{"a": 1}\n{"a": \n7\n{}\n{"a": 2}', "a.jsonl")[1:] == [["1"], '{"a": ', "7", [None], ["2"]]
    assert read("[{}, 7]", "a.json") == [(), [], "7"]


def test_late_key_joins_the_header(read, monkeypatch):
    monkeypatch.setattr(json_records, "BLOCK_CHARACTERS", 1)
    assert read('{"a": 1}\n{"b": 2}', "a.jsonl") == [("a",), ["1"], ("a", "b"), [None, "2"]]


def test_records_leads_to_the_rows(read, refusal):
    text = '{"links": [1], "page": {"n": 1, "data": [{"id": "a", "n": 1.50}, {"id": "b"}]}, "more": false}'
    assert read(text, "a.json", records="page.data") == ROWS
    assert "no key rows. Set `records`" in refusal(text, "a.json", records="page.rows")


@pytest.mark.parametrize("end", ['{"a": "secret', '{"a": 2}', '{"a": secret}]', '{"a": 2} {"a": 3}]'])
def test_broken_document_is_refused_by_line(refusal, end):
    message = refusal(f'[\n{{"a": 1}},\n{end}', "a.json")
    assert message.startswith("line 3: the JSON is invalid")
    assert "secret" not in message


def test_no_records_give_nothing(blocks):
    assert blocks("[]", "a.json") == blocks("\n", "a.json") == blocks("\n", "a.jsonl") == []


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("depth", [101, 500_000])
def test_nesting_is_limited(refusal, name, depth):
    assert refusal('{"a": ' + "[" * depth + "]" * depth + "}", name).startswith("line 1: a value is nested")


def test_huge_record_suggests_the_records_option(refusal, monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 100)
    assert "`records`" in refusal(json.dumps({"data": [{"a": 1}] * 1000}), "a.json")


@pytest.mark.parametrize("seed", range(10))
def test_records_come_back_wherever_the_buffer_ends(read, refusal, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(json_document, "BLOCK_CHARACTERS", draw.choice([1, 5, 33]))
    leaves = [None, True, -12.5e-9, 10**20, "", 'é"\\\n😀' * 5, [], {"k": [1, {"j": None}]}]
    records = [{"n": n, "v": draw.choices(leaves, k=3)} for n in range(200)]
    text = json.dumps(records, indent=draw.choice([None, 1])).replace("\n", "\r\n")
    assert [{"n": int(n), "v": json.loads(v)} for n, v in read(text, "a.json")[1:]] == records
    assert refusal(text + "\n?", "a.json").startswith(f"line {text.count('\n') + 2}:")


def test_api_object_is_one_row(read, shared_data):
    path = shared_data / "payments-export/json/dispute_txn_fakefakefakefake01.json"
    header, cells = read(path)
    row = dict(zip(header, cells, strict=True))
    assert (row["amount"], row["fee"], row["net"]) == ("-1000", "1500", "-2500")
    assert json.loads(row["fee_details"]) == json.loads(path.read_bytes())["fee_details"]
