"""The gate's verdicts and counts are those that Great Expectations reaches by itself on a Spark batch."""

import random
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest

from terrace.gates.judge import judge

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

COLUMNS = {
    "n int": [-1, 0, 1, 2, 3],
    "m bigint": [0, 1, 2],
    "x double": [-0.5, 0.0, 0.25, 7.0, float("nan"), float("inf")],
    "y float": [0.5, 1.5],
    "price decimal(9, 2)": [Decimal("0.10"), Decimal("0.30"), Decimal("-19.99")],
    "day date": [date(2026, 2, 28), date(2026, 3, 1), date(2026, 3, 2)],
    "due date": [date(2026, 3, 1)],
    "code string": ["", "A1", "b22", "it's", "é"],
    "flag boolean": [True, False],
    "nothing int": [None],
}
PAIR = {"column_A": "n", "column_B": "m"}
SQL = {"row_condition": "code in ('A1', 'b22') or not (m >= 1)", "condition_parser": "spark"}
LEGACY = {"row_condition": 'col("n")>0', "condition_parser": "great_expectations"}
FREE = {"row_condition": "id % 2 = 0", "condition_parser": "spark"}
SAVED = {
    "row_condition": {
        "type": "and",
        "conditions": [
            {"type": "nullity", "column": {"name": "day"}, "is_null": False},
            {"type": "comparison", "column": {"name": "n"}, "operator": "NOT_IN", "parameter": [0]},
        ],
    }
}
CASES = [
    ("values_to_not_be_null", "x", {}),
    ("values_to_not_be_null", "n", {"mostly": 0.6, **SQL}),
    ("values_to_be_null", "nothing", {}),
    ("values_to_be_null", "code", {"mostly": 0.1, **LEGACY}),
    ("values_to_be_between", "n", {"min_value": 0, "max_value": 3, "strict_max": True, "mostly": 0.55}),
    ("values_to_be_between", "x", {"min_value": 0, "strict_min": True, **SAVED}),
    ("values_to_be_between", "x", {"max_value": 1e300}),
    ("values_to_be_between", "price", {"min_value": 0.1, "max_value": 0.3, **FREE}),
    ("values_to_be_between", "day", {"min_value": "2026-03-01"}),
    ("values_to_be_between", "nothing", {"min_value": 1}),
    ("values_to_be_in_set", "code", {"value_set": ["", "it's"]}),
    ("values_to_be_in_set", "price", {"value_set": [0.1, 0.3]}),
    ("values_to_be_in_set", "flag", {"value_set": [True], "mostly": 0.3}),
    ("values_to_not_be_in_set", "day", {"value_set": [date(2026, 3, 1)]}),
    ("values_to_not_be_in_set", "x", {"value_set": [0, 7]}),
    ("values_to_match_regex", "code", {"regex": r"\d$"}),
    ("values_to_match_regex", "code", {"regex": r"^\p{Ll}"}),
    ("values_to_not_match_regex", "n", {"regex": "-"}),
    ("values_to_match_regex_list", "code", {"regex_list": ["^[a-z]", "2"], "match_on": "all"}),
    ("values_to_match_regex_list", "code", {"regex_list": ["^A", "2"]}),
    ("values_to_not_match_regex_list", "code", {"regex_list": ["^A", "'"]}),
    ("value_lengths_to_be_between", "code", {"min_value": 1, "max_value": 3}),
    ("value_lengths_to_equal", "code", {"value": 1}),
    ("values_to_be_unique", "id", {}),
    ("values_to_be_unique", "x", LEGACY),
    ("expect_compound_columns_to_be_unique", None, {"column_list": ["n", "day"], "mostly": 0.1}),
    ("pair_values_a_to_be_greater_than_b", None, {**PAIR, "mostly": 0.5}),
    ("pair_values_a_to_be_greater_than_b", None, {"column_A": "day", "column_B": "due", "or_equal": True}),
    ("pair_values_to_be_equal", None, {**PAIR, "ignore_row_if": "either_value_is_missing", **SQL}),
    ("pair_values_to_be_equal", None, {"column_A": "x", "column_B": "n", "ignore_row_if": "neither"}),
    ("pair_values_to_be_in_set", None, {**PAIR, "value_pairs_set": [(1, 1), (None, 2)]}),
    ("expect_multicolumn_sum_to_equal", None, {"column_list": ["n", "m", "nothing"], "sum_total": 2}),
    ("expect_multicolumn_values_to_be_equal", None, {"column_list": ["n", "m"]}),
    ("expect_select_column_values_to_be_unique_within_record", None, {"column_list": ["n", "m", "x"]}),
    ("expect_table_row_count_to_be_between", None, {"min_value": 1, **SAVED}),
    ("expect_table_row_count_to_equal", None, {"value": 0}),
    ("min_to_be_between", "price", {"min_value": -19.99}),
    ("min_to_be_between", "x", {"min_value": -0.5, "strict_min": True}),
    ("min_to_be_between", "day", {"min_value": "2026-02-28", **LEGACY}),
    ("max_to_be_between", "x", {"min_value": 0}),
    ("max_to_be_between", "y", {"max_value": 1.5}),
    ("sum_to_be_between", "price", {"max_value": 0}),
    ("sum_to_be_between", "n", {"min_value": 0, **FREE}),
    ("sum_to_be_between", "x", {"min_value": 0}),
    ("mean_to_be_between", "m", {"min_value": 0.5, "max_value": 1.5}),
    ("mean_to_be_between", "nothing", {"min_value": 0}),
    ("median_to_be_between", "id", {"min_value": 10}),
    ("stdev_to_be_between", "n", {"max_value": 1}),
    ("unique_value_count_to_be_between", "x", {"min_value": 6}),
    ("proportion_of_unique_values_to_be_between", "code", {"max_value": 0.5}),
    ("proportion_of_non_null_values_to_be_between", "code", {"min_value": 0.5}),
    ("distinct_values_to_be_in_set", "m", {"value_set": [0, 1, 2, 3]}),
    ("distinct_values_to_contain_set", "code", {"value_set": ["A1"]}),
    ("distinct_values_to_equal_set", "n", {"value_set": [0, 1, 9]}),
    ("to_exist", "m", {"column_index": 2}),
    ("values_to_be_of_type", "price", {"type_": "DecimalType"}),
    ("values_to_be_in_type_list", "n", {"type_list": ["LongType", "StringType"]}),
    ("type_to_be", "day", {"type_": "DateType"}),
    ("expect_table_column_count_to_equal", None, {"value": 3}),
    ("expect_table_columns_to_match_set", None, {"column_set": ["id", "n"], "exact_match": False}),
    ("expect_table_columns_to_match_ordered_list", None, {"column_list": ["id", "n"]}),
]


def plain_results(checks, frame):
    import great_expectations as gx

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_spark("spark", persist=False).add_dataframe_asset("table")
    batch = asset.add_batch_definition_whole_dataframe("whole").get_batch({"dataframe": frame})
    expectations = [{"type": c.type, "kwargs": c.kwargs, "meta": {"n": n}} for n, c in enumerate(checks)]
    suite = gx.ExpectationSuite("suite", expectations=expectations)
    results = batch.validate(suite, result_format="BASIC").results
    return sorted(results, key=lambda result: result.expectation_config.meta["n"])


def figures(result):
    found = result.to_json_dict()["result"]
    counts = {name: found.get(name) or 0 for name in ("element_count", "unexpected_count", "missing_count")}
    others = {name: found.get(name) for name in ("unexpected_percent", "observed_value")}
    return {"success": result.success, **counts, **others}


@pytest.mark.parametrize("size", [60, 0])
def test_verdicts_and_counts_are_the_same(spark, check, evidence_of, size):
    chance = random.Random(7)
    columns = {name: [chance.choice([*values, None]) for _ in range(60)] for name, values in COLUMNS.items()}
    table = pa.table({"id": range(60), **columns})
    casts = [f"cast(`{name}` as {name.split(' ', 1)[1]}) as {name.split()[0]}" for name in COLUMNS]
    frame = spark.createDataFrame(table).selectExpr("id", *casts).limit(size)
    # Great Expectations raises when it takes the median of no rows.
    checks = [check(name, column, **kwargs) for name, column, kwargs in CASES if size or "median" not in name]

    ours = judge(checks, evidence_of(checks, frame))

    assert {each.verdict.passed for each in ours} == {True, False}
    for each, judged, plain in zip(checks, ours, plain_results(checks, frame), strict=True):
        assert plain.exception_info.get("raised_exception") is False, each
        assert figures(judged.result) == pytest.approx(figures(plain)), each
