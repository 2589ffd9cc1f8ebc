import hashlib
import hmac
import random

import pytest

from terrace.run.trace import trace
from tests.sandbox import day
from tests.shop import SALES, SOURCE, STAGING, sell

STG = "stg_shop_sales"
LATEST = "duplicates: latest_arrival"


@pytest.fixture
def staging(sandbox):
    def make(rules=LATEST, **files):
        return sandbox(SALES | {STAGING: SALES[STAGING].replace(LATEST, rules.replace("\n", "\n        "))} | files)

    return make


def amounts(box):
    return dict(box.rows(STG, "id, amount"))


def counts(box):
    return box.rows("row_counts", "recorded_at, raw, kept, superseded, rejected, held")[-1][1:]


def test_a_value_of_the_wrong_type_fails_the_gate_and_is_recorded_until_it_is_corrected(staging):
    box = staging()
    sell(box, "03-01", "1,03-01,10")
    box.run()
    box.deliver("shop/2026-03-02/sales.csv", "id,sold,amount", "2,2026-03-01,1", "3,soon,1")
    assert "sold_date" in box.run(expect=1)[STG].messages[0]
    assert box.rows("failures", "file, row, column_name, value") == [
        ("shop/2026-03-02/sales.csv", 2, "sold_date", "soon")
    ]
    assert ("soon",) in box.rows("shop_sales", "sold")
    assert box.version(STG) == 0
    sell(box, "03-03", "3,03-02,1")
    box.run()
    assert counts(box) == (4, 3, 1, 0, 0)


def test_a_null_in_the_key_is_refused_by_name_until_the_file_is_sent_again(sandbox):
    job = f"/*\ngrain: [shop, channel]\n{LATEST}\n*/ select shop, channel, amount from raw_shop_sales"
    box = sandbox(SALES | {STAGING: job})
    box.deliver("shop/2026-03-01/a.csv", "shop,channel,amount", "s1,,5")
    box.deliver("shop/2026-03-02/a.csv", "shop,channel,amount", "s1, ,6")
    assert "channel: the key is empty (2 rows" in box.run(expect=1)[STG].messages[0]
    assert not box.exists(STG)
    box.deliver("shop/2026-03-01/a.csv", "shop,channel,amount", "s1,web,5")
    box.deliver("shop/2026-03-02/a.csv", "shop,channel,amount", "s1,web,6")
    box.run()
    assert box.rows(STG) == [("s1", "web", "6")]


def test_the_later_arrival_wins_within_a_file_and_over_a_late_old_file(staging):
    box = staging()
    sell(box, "03-02", "1,03-01,9")
    box.run()
    sell(box, "03-03", "1,03-01,10", "1,03-01,11")
    box.run()
    assert (amounts(box), counts(box)) == ({"1": 11}, (3, 1, 2, 0, 0))
    sell(box, "03-01", "1,03-01,5")
    box.run()
    assert amounts(box) == {"1": 11}
    names, rows = trace(box.project, STG, ["1"], day("03-04"))
    assert [(row[0], row[1], row[names.index("amount")]) for row in rows] == [
        ("superseded", "shop/2026-03-01/sales.csv row 1", "5"),
        ("superseded", "shop/2026-03-02/sales.csv row 1", "9"),
        ("superseded", "shop/2026-03-03/sales.csv row 1", "10"),
        ("kept", "shop/2026-03-03/sales.csv row 2", "11"),
    ]


@pytest.mark.parametrize("is_first_load", [True, False])
def test_undeclared_duplicates_break_the_grain(staging, is_first_load):
    box = staging("")
    if not is_first_load:
        sell(box, "03-01", "2,03-01,9")
        box.run()
    sell(box, "03-02", "1,03-01,10", "1,03-01,11")
    (message,) = box.run(expect=1)[STG].messages
    assert "(id): the grain is broken: 2 rows share 1 key" in message
    assert "shop/2026-03-02/sales.csv row 1 and shop/2026-03-02/sales.csv row 2" in message


def test_a_named_column_can_decide_between_duplicates(staging):
    box = staging("duplicates: {highest: sold_date}")
    sell(box, "03-01", "1,03-09,1", "2,,1")
    box.run()
    sell(box, "03-02", "1,03-08,2", "2,03-01,2")
    box.run()
    assert amounts(box) == {"1": 1, "2": 2}


def test_a_resubmission_replaces_its_whole_slice(staging):
    box = staging("replaces: [sold_date]")
    sell(box, "03-02", "1,03-01,1", "2,03-01,1", "3,03-02,1")
    box.run()
    sell(box, "03-03", "4,03-01,2")
    sell(box, "03-01", "5,03-02,3")
    box.run()
    assert (amounts(box), counts(box)) == ({"3": 1, "4": 2}, (5, 2, 3, 0, 0))


def test_a_column_can_say_which_submission_of_a_slice_is_the_latest(staging):
    box = staging("replaces: [sold_date]\nreplaces_by: amount")
    sell(box, "03-01", "1,03-01,2")
    sell(box, "03-02", "2,03-01,1")
    sell(box, "03-03", "3,03-01,2")
    box.run()
    assert amounts(box) == {"1": 2, "3": 2}


def test_a_full_extract_replaces_the_last_but_an_empty_one_is_refused(staging):
    box = staging("replaces: all")
    sell(box, "03-01", "1,03-01,1", "2,03-01,1")
    box.run()
    sell(box, "03-02", "1,03-01,2")
    sell(box, "03-02", "3,03-01,2", name="part2.csv")
    box.run()
    assert (amounts(box), counts(box)) == ({"1": 2, "3": 2}, (4, 2, 2, 0, 0))
    sell(box, "03-03")
    assert "would empty the table" in box.run(expect=1)[STG].messages[0]


@pytest.mark.parametrize(("action", "expected"), [("set_aside", {"1": 5}), ("keep_null", {"1": None})])
def test_a_tolerance_says_what_becomes_of_a_faulty_row_and_counts_the_whole_table(staging, action, expected):
    box = staging(f"{LATEST}\ntolerance: {{rows: 2, action: {action}}}\ninvariants: {{not_negative: amount >= 0}}")
    sell(box, "03-01", "1,03-01,5", "1,03-01,1.5", "2,03-01,-1")
    box.run()
    assert amounts(box) == expected
    sell(box, "03-02", "3,03-01,x")
    message = box.run(expect=1)[STG].messages[0]
    assert "tolerates 2" in message
    assert "not_negative (1 row" in message


def test_a_ragged_row_is_kept_whole_in_raw_and_never_passes_unnoticed(staging):
    box = staging()
    box.deliver("shop/2026-03-01/a.csv", "id,sold,amount", "1,2026-03-01,1", "2,2026-03-01,1,000", "3,2026-03-01,1")
    outcomes = box.run(expect=1)
    assert "1 row with too many or too few fields" in outcomes["raw_shop_sales"].messages[0]
    assert "a.csv row 2" in outcomes[STG].messages[0]
    assert box.rows("shop_sales", "_unparsed", "id is null") == [("2,2026-03-01,1,000",)]


def test_a_missing_column_fails_the_gate_by_name_unless_it_is_optional(staging):
    box = staging()
    sell(box, "03-01", "1,03-01,5")
    box.deliver("shop/2026-03-02/a.csv", "id,sold", "2,2026-03-02")
    assert "shop/2026-03-02/a.csv has no column amount" in box.run(expect=1)[STG].messages[0]
    box.write(SOURCE, SALES[SOURCE].rstrip() + "\n            optional: [amount]\n")
    box.run()
    assert amounts(box) == {"1": 5, "2": None}


def test_many_tiny_files_with_drifting_layouts_are_staged_in_one_pass(staging):
    box = staging()
    for number in range(40):
        box.deliver(f"shop/2026-03-01/{number:02}.csv", f"id,sold,amount,x{number % 3}", f"{number % 25},,{number},x")
    box.run()
    assert amounts(box) == {str(number % 25): number for number in range(40)}


def test_masked_values_are_nowhere_but_the_lake(sandbox, monkeypatch):
    monkeypatch.setenv("TERRACE_MASK_KEY", key := "k" * 70)
    job = """
        /*
        grain: [email]
        mask: {email: hash, born: redact}
        tolerance: {rows: 1}
        */
        select email, cast(born as date) as born from raw_shop_sales
    """
    box = sandbox(SALES | {STAGING: job})
    box.deliver("shop/2026-03-01/a.csv", "email,born", "zoë@example.com,1990-01-01", "b@example.com,about 1971")
    box.run()
    assert box.rows(STG) == [
        (hmac.new(key.encode(), "zoë@example.com".encode(), hashlib.sha256).hexdigest(), "[redacted]")
    ]
    assert box.rows("failures", "column_name, value") == [("born", None)]
    assert [row[0] for row in trace(box.project, STG, ["b@example.com"], day("03-02"))[1]] == ["rejected"]
    assert not box.leaks("example.com", "about 1971", key)


@pytest.mark.parametrize("seed", range(2))
def test_every_row_is_accounted_for_in_random_deliveries(staging, seed, small_files):
    chance, box, delivered = random.Random(seed), staging(f"{LATEST}\ntolerance: {{share: 1}}"), {}
    for number in chance.sample(range(1, 20), 4):
        delivered[number] = [
            (chance.choice(["", *map(str, range(40))]), chance.choice(["x", "1.5", "", *map(str, range(9))]))
            for _ in range(chance.randrange(1, 40))
        ]
        sell(box, f"03-{number:02}", *(f"{id},03-0{chance.randint(1, 9)},{amount}" for id, amount in delivered[number]))
        box.run()
        rows = [row for _, rows in sorted(delivered.items()) for row in rows]
        valid = [(id, int(amount) if amount else None) for id, amount in rows if id and amount not in ("x", "1.5")]
        assert amounts(box) == dict(valid)
        assert counts(box) == (len(rows), len(dict(valid)), len(valid) - len(dict(valid)), len(rows) - len(valid), 0)
