"""Has Great Expectations judge each check, from measures already taken wherever they are enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from functools import cache
from typing import Any

from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from terrace.errors import ProjectError
from terrace.gates.batches import validate_batch
from terrace.gates.evidence import LOCATORS_SHOWN, Evidence, Fault, fault_where, scan, token, tokens_of
from terrace.gates.expectations import check_suite, expectation_of
from terrace.gates.failures import data_error
from terrace.gates.findings import as_json, finding, rows_finding, shown, without_values
from terrace.gates.library import Expectation, ExpectationValidationResult, column_metadata
from terrace.gates.measures import recipe_of
from terrace.gates.recipes import ROW_COUNT, Measure, Recipe, Value, blaming, bounds_of
from terrace.gates.terms import term_of
from terrace.gates.verdicts import Verdict
from terrace.names import quoted
from terrace.project.suites import Check

__all__ = ["Evidence", "Judged", "check_suite", "judge", "judge_equal", "judge_promise"]

type Outcome = Mapping[str, Any]

_TYPE_ARGUMENTS = {
    "expect_column_values_to_be_of_type": "type_",
    "expect_column_type_to_be": "type_",
    "expect_column_values_to_be_in_type_list": "type_list",
}


@dataclass(frozen=True, slots=True)
class Judged:
    verdict: Verdict
    result: ExpectationValidationResult


def judge(checks: Sequence[Check], evidence: Evidence) -> list[Judged]:
    expectations = [expectation_of(check) for check in checks]
    recipes = [recipe_of(check, evidence.schema) for check in checks]
    evidence = replace(evidence, rows=cache(evidence.rows))
    totals = {**evidence.totals, ROW_COUNT.key: evidence.row_count}
    unstored = {
        part
        for recipe in recipes
        if recipe and recipe.is_safe
        for part in recipe.parts.values()
        if not recipe.is_stored(part)
    }
    totals |= {part.key: 0 for part in unstored if _cannot_repeat(part, evidence)}
    totals |= scan(evidence, [part for part in unstored if part.key not in totals])
    evidence = replace(evidence, totals=totals)
    return [_judge(*each, evidence) for each in zip(checks, expectations, recipes, strict=True)]


def judge_promise(check: Check, *, row_count: int, unexpected: int, message: str) -> Judged:
    """Judges a check on each row, whose unexpected rows the caller has counted."""
    expectation = expectation_of(check)
    # The caller may count rows that it left out of the table, and any check on no rows passes.
    counts = {"rows": max(row_count, unexpected), "ignored": 0, "unexpected": unexpected}
    outcome = _validated(check, expectation, counts)
    return _judged(check, expectation, outcome, message)


def judge_equal(check: Check, *, observed: int | Decimal, message: str) -> Judged:
    """Judges a row count or a column's sum that the caller has taken."""
    expectation = expectation_of(check)
    outcome = _validated(check, expectation, {"table.row_count": observed, "column.sum": observed})
    return _judged(check, expectation, outcome, message)


def _cannot_repeat(measure: Measure, evidence: Evidence) -> bool:
    is_key = bool(evidence.unique_by) and set(map(quoted, evidence.unique_by)) <= set(measure.per)
    return is_key or (bool(measure.per) and evidence.row_count < 2)


def _judge(check: Check, expectation: Expectation, recipe: Recipe | None, evidence: Evidence) -> Judged:
    with blaming(check):
        if recipe and recipe.is_safe:
            return _from_measures(check, expectation, recipe, evidence, evidence.totals)
        if not recipe and (judged := _from_schema(check, expectation, evidence.schema)):
            return judged
        try:
            if recipe:
                totals = scan(evidence, set(recipe.parts.values()))
                return _from_measures(check, expectation, recipe, evidence, totals)
            outcome, fault = validate_batch(check, expectation, evidence)
            return _explained(check, expectation, outcome, "", fault)
        except Exception as error:
            cause = data_error(error)
        fault = Fault((), tokens_of(evidence.rows(), evidence.schema.names, evidence.date))
        message = f"{check.label}: some rows make the check itself fail with {cause}"
        return _judged(check, expectation, {"success": False}, message, fault)


def _from_measures(
    check: Check, expectation: Expectation, recipe: Recipe, evidence: Evidence, totals: Mapping[str, Value]
) -> Judged:
    metrics = recipe.metrics(**{name: totals[part.key] for name, part in recipe.parts.items()})
    outcome = _validated(check, expectation, metrics)
    fault = None
    if not outcome["success"] and recipe.unexpected and metrics.get("unreadable") != 0:
        fault = fault_where(evidence, F.expr(recipe.unexpected))
    if fault and metrics.get("unreadable"):
        why = rows_finding(check, metrics["unreadable"], evidence.row_count, "have text that cannot be read")
        return _judged(check, expectation, outcome, _message(check, why, fault, metrics["unreadable"]), fault)
    return _explained(check, expectation, outcome, recipe.wording, fault)


def _from_schema(check: Check, expectation: Expectation, schema: StructType) -> Judged | None:
    if argument := _TYPE_ARGUMENTS.get(check.type):
        actual = term_of(schema, check.kwargs["column"]).type
        try:
            outcome = expectation._validate_spark(actual, check.kwargs.get(argument))  # type: ignore[attr-defined]
        except ValueError, TypeError:
            remedy = "Write one such as StringType, LongType or DecimalType."
            raise ProjectError(f"{argument} names no Spark type.", remedy) from None
        return _explained(check, expectation, outcome, "type")
    if check.type.startswith(("expect_table_column", "expect_column_to_exist")):
        names = [column["name"] for column in column_metadata(schema)]  # type: ignore[no-untyped-call]
        outcome = _validated(check, expectation, {"table.columns": names, "table.column_count": len(names)})
        return _explained(check, expectation, outcome, "number of columns")
    return None


def _validated(check: Check, expectation: Expectation, metrics: dict[str, Any]) -> Outcome:
    if map_metric := getattr(expectation, "map_metric", None):
        metrics = {
            "table.row_count": metrics["rows"],
            "column_values.nonnull.unexpected_count": metrics["ignored"],
            f"{map_metric}.filtered_row_count": metrics["rows"] - metrics["ignored"],
            f"{map_metric}.unexpected_count": metrics["unexpected"],
        }
    elif bounds := bounds_of(check):
        # Great Expectations turns bounds into floats, which cannot tell two large totals a penny apart.
        expectation = expectation.copy(update=bounds)
    settings = {"result_format": {"result_format": "BASIC", "partial_unexpected_count": 0}}
    return expectation._validate(metrics=metrics, runtime_configuration=settings)  # type: ignore[return-value]


def _explained(
    check: Check, expectation: Expectation, outcome: Outcome, wording: str, fault: Fault | None = None
) -> Judged:
    if outcome["success"]:
        return _judged(check, expectation, outcome, "")
    result = without_values(check, outcome.get("result", {}))
    count = result.get("unexpected_count", result.get("observed_value"))
    message = _message(check, finding(check, result, wording), fault, count)
    return _judged(check, expectation, outcome, message, fault)


def _message(check: Check, why: str, fault: Fault | None, count: Any) -> str:
    if not fault or not fault.locators:
        return f"{check.label}: {why}"
    more = ", ..." if len(fault.locators) == LOCATORS_SHOWN < count else ""
    return f"{check.label}: {why} ({', '.join(fault.locators)}{more})"


def _judged(
    check: Check, expectation: Expectation, outcome: Outcome, message: str, fault: Fault | None = None
) -> Judged:
    passed, whole = bool(outcome["success"]), outcome.get("result", {})
    result = without_values(check, whole)
    verdict = Verdict(
        key=check.key,
        label=check.label,
        severity=check.severity,
        promise=check.promise,
        passed=passed,
        message="" if passed else ". ".join(filter(None, (message, check.description))),
        evidence=() if passed else _tokens(whole, fault),
        unexpected=result.get("unexpected_count"),
        observed=shown(result.get("observed_value")),
    )
    return Judged(verdict, ExpectationValidationResult(passed, expectation.configuration, as_json(result)))


def _tokens(result: Outcome, fault: Fault | None) -> tuple[str, ...]:
    """Never empty, because no tokens would read as all of them waived."""
    if fault and fault.tokens:
        is_short_of_values = "element_count" not in result and result.get("missing_count")
        return (*fault.tokens, token(result["missing_count"])) if is_short_of_values else fault.tokens
    observed = result.get("observed_value")
    if isinstance(observed, Decimal | float):
        # The last digits of a sum of doubles depend on how the rows lie in files.
        observed = Context(prec=13).create_decimal(observed).normalize()
    return (token(observed, result.get("missing_count")),)
