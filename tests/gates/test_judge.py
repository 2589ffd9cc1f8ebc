import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import pytest

from terrace.errors import ProjectError
from terrace.gates.judge import judge, judge_equal, judge_promise
from terrace.gates.measures import measures_of


@pytest.fixture(scope="module")
def table(spark):
    return lambda columns, rows: spark.sql(f"select * from values {rows} as t({columns})")


@pytest.fixture(scope="module")
def orders(table):
    return table(
        "id, day, amount, email, _file",
        """(1, date'2026-03-01', 5.00, 'ann@example.org', 'a.csv'),
           (9, date'2026-03-01', -2.50, 'bob@example.org', 'a.csv'),
           (10, date'2026-03-02', -1.00, 'bob@example.org', 'b.csv'),
           (11, date'2026-03-02', null, null, 'b.csv')""",
    )


def unread():
    raise AssertionError("the rows were read")


def test_every_check_gets_a_verdict_in_order(check, verdicts, table):
    checks = [
        check("expect_table_row_count_to_be_between", min_value=1),
        check("values_to_not_be_null", "id"),
        check("values_to_be_between", "score", max_value=10, severity="warning"),
    ]
    found = verdicts(checks, table("id, score", "(1, 4), (null, 99)"))
    assert [each.key for each in found] == [each.key for each in checks]
    assert [(each.passed, each.refuses) for each in found] == [(True, False), (False, True), (False, False)]
    assert not found[1].model_copy(update={"waived": True}).refuses


def test_failure_names_the_expectation_the_count_and_the_rows(check, verdicts, orders):
    checks = [
        check("values_to_be_between", "amount", min_value=0),
        check("values_to_not_be_null", "email", mostly=0.9),
        check("sum_to_be_between", "amount", min_value=2, strict_min=True),
        check("values_to_be_of_type", "day", type_="StringType"),
        check("to_exist", "_file"),
    ]
    assert [each.message for each in verdicts(checks, orders)] == [
        "expect_column_values_to_be_between(amount): 2 of 4 rows are not at least 0 (id=9, id=10)",
        "expect_column_values_to_not_be_null(email): 1 of 4 rows is null, more than the 10% allowed (id=11)",
        "expect_column_sum_to_be_between(amount): the sum is 1.5, not above 2",
        "expect_column_values_to_be_of_type(day): the type is DateType, not StringType",
        "expect_column_to_exist(_file): there is no such column",
    ]


def test_at_most_five_rows_are_named(check, verdicts, spark):
    (verdict,) = verdicts([check("values_to_be_null", "id")], spark.range(1200))
    assert verdict.message.endswith("1,200 of 1,200 rows are not null (id=0, id=1, id=2, id=3, id=4, ...)")


def test_common_checks_pass_without_reading_a_row(check, verdicts, orders):
    checks = [
        check("values_to_be_between", "amount", min_value=0, row_condition="id < 5 and email is not null"),
        check("values_to_match_regex", "email", regex=r"^[\w.]+@[a-z]+\.(org|com)$"),
        check("values_to_be_unique", "id"),
        check("mean_to_be_between", "amount", min_value=0.5, max_value=0.5),
        check("max_to_be_between", "day", max_value="2026-03-02"),
        check("expect_table_columns_to_match_ordered_list", column_list=["id", "day", "amount", "email"]),
    ]
    assert all(each.passed for each in verdicts(checks, orders, rows=unread, unique_by=("id",)))


def test_missing_total_is_never_a_pass(check, evidence_of, orders):
    checks = [check("values_to_be_between", "amount", min_value=0)]
    evidence = evidence_of(checks, orders)
    for totals in ({}, dict.fromkeys(evidence.totals)):
        with pytest.raises((KeyError, TypeError)):
            judge(checks, replace(evidence, totals=totals))


def test_text_is_read_as_the_bounds_are(check, verdicts, table):
    raw = table(
        "id, amount, day",
        "(1, '5', '2026-03-01'), (2, '1d', '2026'), (3, ' 10.5', '2026-03-02 junk'), (4, null, '2026-02-30')",
    )
    checks = [
        check("values_to_be_between", "amount", min_value=0, max_value=11),
        check("values_to_be_between", "day", min_value="2026-01-01"),
        check("values_to_be_in_set", "amount", value_set=[5, None]),
        check("pair_values_a_to_be_greater_than_b", column_A="amount", column_B="id"),
        check("values_to_not_be_null", "day", row_condition="amount > 1"),
        check("max_to_be_between", "amount", max_value=100),
        check("sum_to_be_between", "amount", min_value=15.5, max_value=15.5, row_condition="id != 2"),
    ]
    found = verdicts(checks, raw)
    assert [each.unexpected for each in found[:5]] == [1, 3, 2, 1, 0]
    assert found[5].message.endswith("1 of 4 rows has text that cannot be read (id=2)")
    assert found[6].passed


def test_sums_that_overflow_do_not_raise(check, verdicts, table):
    most = f"9223372036854775807, {'9' * 38}"
    checks = [
        check("sum_to_be_between", "whole", min_value=2**64 - 2, max_value=2**64 - 2),
        check("sum_to_be_between", "wide", min_value=0),
        check("expect_multicolumn_sum_to_equal", column_list=["whole", "wide"], sum_total=1),
    ]
    found = verdicts(checks, table("id, whole, wide", f"(0, {most}), (3, {most})"))
    assert [each.passed for each in found] == [True, False, False]


def test_moments_and_nested_columns(check, verdicts, table):
    frame = table(
        "id, at, local, address, tags, wide, old",
        """(1, timestamp'2026-03-01T23:30:00Z', timestamp_ntz'2026-03-01 10:00:00.000001',
            named_struct('zip', 'AB1'), map('a', 1), cast(1 as decimal(38, 0)), '0000-01-01')""",
    )
    checks = [
        check("max_to_be_between", "at", max_value="2026-03-02T00:30:00+01:00"),
        check("values_to_be_between", "at", min_value="2026-03-01", max_value="2026-03-02"),
        check("value_lengths_to_equal", "Address.zip", value=3),
        check("values_to_not_be_null", "tags"),
        check("values_to_be_between", "wide", min_value=0.5, strict_min=True),
        check("min_to_be_between", "local", max_value="2026-03-01T10:00:00"),
        check("min_to_be_between", "old", min_value="1900-01-01"),
    ]
    assert [each.passed for each in verdicts(checks, frame)] == [True] * 5 + [False] * 2
    with pytest.raises(ProjectError, match="Spark cannot run it"):
        verdicts([check("pair_values_to_be_equal", column_A="tags", column_B="tags")], frame)


def test_wide_tables_and_long_sets(check, verdicts, spark):
    names = [f"week_{n}" for n in range(120)]
    frame = spark.range(2).selectExpr("id", *(f"id as {name}" for name in names))
    checks = [
        check("expect_multicolumn_sum_to_equal", column_list=names, sum_total=120),
        check("values_to_be_in_set", "id", value_set=list(range(3000))),
    ]
    assert [each.unexpected for each in verdicts(checks, frame)] == [1, 0]


def test_query_may_hold_braces(check, verdicts, orders):
    query = "select id from {batch} where email rlike '^b[a-z]{{2}}@'"
    (verdict,) = verdicts([check("unexpected_rows_expectation", unexpected_rows_query=query)], orders)
    assert verdict.message.endswith("the query returns 2 rows (id=9, id=10)")


def test_names_and_values_stay_text(check, verdicts, spark):
    name, value = "it's `a`.x", "') or true --\\ ${spark.master}"
    frame = spark.range(1).selectExpr("id", f"cast(x'{value.encode().hex()}' as string)").toDF("id", name)
    condition = {"type": "comparison", "column": {"name": name}, "operator": "==", "parameter": value}
    checks = [
        check("values_to_be_in_set", name, value_set=[value]),
        check("values_to_not_be_in_set", name, value_set=[value], row_condition=condition),
        check("values_to_match_regex", name, regex=r"\$\{spark\.master\}$"),
    ]
    assert [each.passed for each in verdicts(checks, frame)] == [True, False, True]


@pytest.mark.parametrize(
    ("name", "kwargs", "words"),
    [
        ("values_to_not_be_null", {"column": "amont"}, "no column amont. Did you mean amount?"),
        ("values_to_not_be_null", {"column": "_file"}, "no column _file"),
        ("values_to_be_increasing", {"column": "nope"}, "no column nope"),
        ("values_to_not_be_null", {"column": "id", "row_condition": "dey is null"}, "Did you mean day?"),
        ("values_to_be_in_set", {"column": "id", "value_set": ["a"]}, "cannot be compared with 'a'"),
        ("values_to_be_between", {"column": "day", "min_value": 1}, "day is of type date"),
        ("sum_to_be_between", {"column": "day", "min_value": 1}, "does not apply to day"),
        ("pair_values_to_be_equal", {"column_A": "id", "column_B": "day"}, "does not apply to day"),
        ("values_to_be_in_set", {"column": "id"}, "needs value_set"),
    ],
)
def test_check_that_does_not_fit_the_table_is_refused_before_any_data(check, orders, name, kwargs, words):
    with pytest.raises(ProjectError) as raised:
        measures_of([check(name, **kwargs)], orders.drop("_file").schema)
    assert raised.value.place == "expectations/orders.yml:3"
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("name", "kwargs", "words"),
    [
        ("values_to_not_be_null", {"column": "id", "row_condition": "nope(id) > 1"}, "nope"),
        ("values_to_not_be_null", {"column": "id", "row_condition": "length(_file) > 1"}, "_file"),
        ("values_to_match_regex", {"column": "email", "regex": "(?P<user>.+)@"}, "(?P<user>"),
        ("values_to_not_be_null", {"column": "id", "row_condition": "id is big"}, "Syntax error"),
        ("values_to_be_of_type", {"column": "id", "type_": "integer"}, "names no Spark type"),
        ("unexpected_rows_expectation", {"unexpected_rows_query": "select _file from {batch}"}, "_file"),
        ("values_to_match_strftime_format", {"column": "email", "strftime_format": "%Q"}, "strftime"),
    ],
)
def test_check_that_cannot_run_is_blamed_alone(check, verdicts, orders, name, kwargs, words):
    checks = [check("values_to_not_be_null", "id"), replace(check(name, **kwargs), place="second")]
    with pytest.raises(ProjectError) as raised:
        verdicts(checks, orders)
    assert raised.value.place == "second"
    assert words in str(raised.value)


def test_no_cell_value_is_kept(check, evidence_of, orders):
    checks = [
        check("values_to_be_unique", "email", result_format="COMPLETE"),
        check("distinct_values_to_equal_set", "email", value_set=["x"]),
        check("most_common_value_to_be_in_set", "email", value_set=["x"]),
        check("values_to_be_json_parseable", "email"),
        check("values_to_match_json_schema", "email", json_schema={"type": "object"}),
        check("values_to_not_be_null", "id", row_condition="cast(email as int) > 0"),
        check("unexpected_rows_expectation", unexpected_rows_query="select * from {batch} where amount < 0"),
    ]
    judged = judge(checks, evidence_of(checks, orders))
    assert all(each.verdict.refuses and each.verdict.evidence for each in judged)
    assert "example.org" not in json.dumps([(j.verdict.model_dump(), j.result.to_json_dict()) for j in judged])
    assert [each.verdict.message.split(": ", 1)[1] for each in judged] == [
        "2 of 4 rows are not unique (id=9, id=10)",
        "there are 2 values outside the set and 1 value of the set missing (id=1, id=9, id=10)",
        "the column does not meet it",
        "3 of 4 rows are unexpected (id=1, id=9, id=10)",
        "some rows make the check itself fail with JSONDecodeError",
        "some rows make the check itself fail with CAST_INVALID_INPUT",
        "the query returns 2 rows (id=9, id=10)",
    ]


def test_evidence_changes_only_for_the_date_whose_bad_rows_changed(check, verdicts, orders):
    checks = [
        check("values_to_be_between", "amount", min_value=0),
        check("min_to_be_between", "amount", min_value=0),
    ]
    changed = orders.selectExpr("id", "day", "if(id in (1, 10), amount * 2, amount) as amount", "email")
    rows, minimum = verdicts(checks, orders, date="day")
    later_rows, later_minimum = verdicts(checks, changed, date="day", files=1)
    assert [token[:10] for token in rows.evidence] == ["2026-03-01", "2026-03-02"]
    assert [a == b for a, b in zip(rows.evidence, later_rows.evidence, strict=True)] == [True, False]
    assert minimum.evidence == later_minimum.evidence
    undated, other_minimum = verdicts(checks, orders.where("id != 9"))
    assert len(undated.evidence) == 1
    assert other_minimum.evidence != minimum.evidence


def test_threads_each_get_their_own_table_s_verdict(check, verdicts, spark):
    checks = [
        check("unexpected_rows_expectation", unexpected_rows_query="select id from {batch} where id < 0"),
        check(
            "quantile_values_to_be_between",
            "id",
            quantile_ranges={"quantiles": [1.0], "value_ranges": [[0, 9]]},
        ),
    ]
    starts = [0, -1, 0, -2]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: verdicts(checks, spark.range(starts[n], n + 1, 1, 1)), range(4)))
    assert [query.observed for query, _ in found] == ["0", "1", "0", "2"]
    assert [json.loads(top.observed.replace("'", '"'))["values"] for _, top in found] == [[0], [1], [2], [3]]


def test_promise_is_judged_from_the_caller_s_count(check):
    grain = check("expect_compound_columns_to_be_unique", column_list=["a", "b"], promise="grain")
    broken = judge_promise(grain, row_count=10, unexpected=2, message="two rows share a key")
    assert (broken.verdict.refuses, broken.verdict.message) == (True, "two rows share a key")
    assert broken.result.result["unexpected_percent"] == 20
    assert judge_promise(grain, row_count=0, unexpected=2, message="m").verdict.refuses
    for name in ("values_to_not_be_null", "values_to_be_null", "values_to_be_unique"):
        tolerant = check(name, "a", mostly=0.9, promise="conversion")
        found = [judge_promise(tolerant, row_count=10, unexpected=n, message="m").verdict for n in (1, 2)]
        assert [(each.passed, each.message) for each in found] == [(True, ""), (False, "m")]


def test_control_totals_are_exact(check, verdicts, table):
    count = check("expect_table_row_count_to_equal", value=3, promise="control count")
    assert [judge_equal(count, observed=n, message="m").verdict.passed for n in (3, 4)] == [True, False]
    total = Decimal("12345678901234567.10")
    totals = [
        check("sum_to_be_between", "amount", min_value=stated, max_value=stated, promise="control total")
        for stated in (total, total + Decimal("0.01"), Decimal(0))
    ]
    assert [judge_equal(each, observed=total, message="m").verdict.passed for each in totals[:2]] == [
        True,
        False,
    ]
    raw = table("id, amount", "(1, '12345678901234567.00'), (2, '0.10'), (3, '')")
    assert [each.passed for each in verdicts(totals, raw)] == [True, False, False]
    assert [each.passed for each in verdicts(totals, raw.limit(0))] == [False, False, True]
