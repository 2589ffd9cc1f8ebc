"""Checks as Great Expectations objects, and what is wrong with those that cannot be."""

import json
from collections.abc import Sequence

from pydantic.v1 import ValidationError

from terrace.errors import ProjectError, suggest
from terrace.gates.conditions import condition_of
from terrace.gates.library import Expectation, GreatExpectationsError, registry
from terrace.gates.recipes import blaming, bounds_of
from terrace.gates.regexes import regexes_of
from terrace.project.suites import Check

_INSTEAD_ON_SPARK = {
    "expect_column_values_to_match_like_pattern": "expect_column_values_to_match_regex",
    "expect_column_values_to_match_like_pattern_list": "expect_column_values_to_match_regex_list",
    "expect_column_values_to_not_match_like_pattern": "expect_column_values_to_not_match_regex",
    "expect_column_values_to_not_match_like_pattern_list": "expect_column_values_to_not_match_regex_list",
    "expect_column_values_to_be_dateutil_parseable": "expect_column_values_to_match_strftime_format",
    "expect_query_results_to_match_comparison": "unexpected_rows_expectation",
}
RELATIONSHIP, TOTAL = "expect_column_values_to_exist_in_other_table", "expect_column_sum_to_equal_other_table"
_COMPARISONS = {
    RELATIONSHIP: ("column", "other_column", "mostly"),
    TOTAL: ("column", "other_column"),
    "expect_table_row_count_to_equal_other_table": (),
}
# The gate chooses the batch, and how much of a result is kept.
_IGNORED = ("batch_id", "result_format", "catch_exceptions", "condition_parser", "row_condition")


def check_suite(checks: Sequence[Check]) -> None:
    """Raises for the first check that could not be judged on any table."""
    for check in checks:
        if check.type in _COMPARISONS:
            _check_comparison(check)
        else:
            expectation_of(check)


def expectation_of(check: Check) -> Expectation:
    with blaming(check):
        known = registry.list_registered_expectation_implementations()
        if check.type not in known:
            raise ProjectError(
                "Great Expectations has no such expectation.", suggest(check.type, [*known, *_COMPARISONS])
            )
        if instead := _INSTEAD_ON_SPARK.get(check.type):
            raise ProjectError("Great Expectations cannot run it on Spark.", f"Use {instead}.")
        expectation = _built(check)
        regexes_of(check)
        _check_bounds(check)
        return expectation


def _check_comparison(check: Check) -> None:
    known = (*_COMPARISONS[check.type], "other_table_name", "other_row_condition", "severity", *_IGNORED)
    with blaming(check):
        for key in check.kwargs.keys() - known:
            raise ProjectError(f"it takes no argument {key}.", suggest(key, known))
        for key in ("other_table_name", "column"):
            if key in known and not check.kwargs.get(key):
                raise ProjectError(f"it needs {key}.")
        condition_of(check)


def _built(check: Check) -> Expectation:
    kind = registry.get_expectation_impl(check.type)
    kwargs = {key: value for key, value in check.kwargs.items() if key not in _IGNORED}
    for key, value in kwargs.items():
        if key not in kind.__fields__:
            raise ProjectError(f"it takes no argument {key}.", suggest(key, kind.__fields__))
        if '"$PARAMETER"' in json.dumps(value, default=str):
            raise ProjectError(f"{key} has no value.", "Give it one under suite_parameters.")
    if condition := condition_of(check):
        kwargs["row_condition"] = condition
    try:
        return kind(**{"description": check.description, **kwargs, "severity": check.severity})
    except ValidationError as error:
        first = error.errors()[0]
        field = "" if first["loc"][0] == "__root__" else f"{first['loc'][0]}: "
        raise ProjectError(f"{field}{first['msg'].rstrip('.')}.") from None
    except (GreatExpectationsError, ValueError, TypeError) as error:
        raise ProjectError(f"{str(error).rstrip('.')}.") from None


def _check_bounds(check: Check) -> None:
    bounds = bounds_of(check)
    try:
        if len(bounds) == 2 and bounds["min_value"] > bounds["max_value"]:
            raise ProjectError("min_value is above max_value.")
    except TypeError, ArithmeticError:
        raise ProjectError("min_value and max_value are not of one kind.") from None
