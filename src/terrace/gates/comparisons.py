"""Checks of a table against one of its inputs. terrace measures both, and Great Expectations judges."""

from dataclasses import replace
from decimal import Decimal

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace.errors import ProjectError
from terrace.gates.conditions import scope_of
from terrace.gates.evidence import Evidence, locators_of, token, tokens_of
from terrace.gates.expectations import RELATIONSHIP, TOTAL
from terrace.gates.judge import Judged, judge_equal, judge_promise
from terrace.gates.recipes import blaming
from terrace.gates.terms import term_of
from terrace.project.suites import Check

# The last digits of a sum of doubles depend on the order of its rows.
_FLOAT_ERROR = Decimal("1e-9")


def compare(check: Check, evidence: Evidence, other: DataFrame) -> Judged:
    own, theirs = sides_of(check, evidence.rows(), other)
    if check.type == RELATIONSHIP:
        judged, tokens = _relationship(check, evidence, own, theirs)
    else:
        judged, tokens = _totals(check, own, theirs)
    facts = {"key": check.key, "label": check.label, "evidence": () if judged.verdict.passed else tokens}
    return replace(judged, verdict=judged.verdict.model_copy(update=facts))


def sides_of(check: Check, rows: DataFrame, other: DataFrame) -> tuple[DataFrame, DataFrame]:
    """The rows of each table that the check is about, with the compared column as `_value`. Nothing is read."""
    kwargs = check.kwargs
    theirs = {
        "column": kwargs.get("other_column", kwargs.get("column")),
        "row_condition": kwargs.get("other_row_condition"),
    }
    with blaming(check):
        own, own_kind = _side(check, rows)
        try:
            other, other_kind = _side(replace(check, kwargs=theirs), other)
        except ProjectError as error:
            error.cause = error.cause.replace("the table", check.other_table or "", 1)
            raise
        if own_kind != other_kind or (check.type == TOTAL and own_kind != "number"):
            cause = f"it cannot compare a {own_kind} column with a {other_kind} column."
            raise ProjectError(cause, "Name columns of one type; for a sum, numbers.")
    return own, other


def _side(check: Check, rows: DataFrame) -> tuple[DataFrame, str]:
    term = term_of(rows.schema, check.kwargs["column"]) if check.kwargs.get("column") else None
    scoped = rows.where(scope_of(check, rows.schema).sql).selectExpr("*", f"{term.sql if term else 1} as _value")
    return scoped, term.kind if term else "number"


def _relationship(check: Check, evidence: Evidence, own: DataFrame, other: DataFrame) -> tuple[Judged, tuple[str, ...]]:
    target = f"{check.other_table}.{check.kwargs.get('other_column', check.kwargs['column'])}"
    values = other.selectExpr("_value", "true as _is_there").distinct()
    matched = own.where("_value is not null").join(values, "_value", "left")
    count, unexpected = matched.agg(F.count("*"), F.expr("count_if(_is_there is null)")).collect()[0]
    message, tokens, orphans = "", tuple[str, ...](), matched.where("_is_there is null")
    if unexpected:
        where = ", ".join(locators_of(orphans, evidence.locator))
        message = f"{check.label}: {unexpected:,} of {count:,} values are not in {target} ({where})"
        tokens = tokens_of(orphans, evidence.schema.names, evidence.date)
    kwargs = {"column": check.kwargs["column"], "value_set": [target], "mostly": check.kwargs.get("mostly", 1)}
    stand_in = replace(check, type="expect_column_values_to_be_in_set", kwargs=kwargs)
    return judge_promise(stand_in, row_count=count, unexpected=unexpected, message=message), tokens


def _totals(check: Check, own: DataFrame, other: DataFrame) -> tuple[Judged, tuple[str, ...]]:
    sums = [rows.selectExpr("coalesce(sum(_value), 0)").collect()[0][0] for rows in (own, other)]
    found, expected = (Decimal(str(total)) for total in sums)
    margin = abs(expected) * _FLOAT_ERROR if any(isinstance(total, float) for total in sums) else 0
    stand_in = replace(check, type="expect_table_row_count_to_equal", kwargs={"value": sums[1]})
    if check.type == TOTAL:
        low, high = (expected - margin, expected + margin) if expected.is_finite() else (Decimal(0), Decimal(0))
        kwargs = {"column": check.kwargs["column"], "min_value": low, "max_value": high}
        stand_in = replace(check, type="expect_column_sum_to_be_between", kwargs=kwargs)
    what = "sum" if check.type == TOTAL else "row count"
    message = f"{check.label}: the {what} is {found:,} here, and {expected:,} in {check.other_table}"
    observed = Decimal("Infinity") if not (found.is_finite() and expected.is_finite()) else found
    judged = judge_equal(stand_in, observed=observed if check.type == TOTAL else int(found), message=message)
    return judged, (token(round(found - expected, 6) if observed.is_finite() else None),)
