"""The aggregates to take of each new file, and how they combine into totals for the whole table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import reduce

from pyspark.sql.types import StructType

from terrace.errors import ProjectError
from terrace.gates.aggregates import EXACT, aggregate_recipe
from terrace.gates.conditions import scope_of
from terrace.gates.recipes import ROW_COUNT, Measure, Recipe, Value, blaming
from terrace.gates.row_rules import row_recipe
from terrace.gates.terms import term_of
from terrace.project.suites import Check

__all__ = ["Measure", "Value", "combined", "measures_of", "recipe_of"]


def measures_of(checks: Sequence[Check], schema: StructType) -> list[Measure]:
    """None of them can raise, whatever the data."""
    recipes = filter(None, (recipe_of(check, schema) for check in checks))
    stored = [part for recipe in recipes for part in recipe.parts.values() if recipe.is_stored(part)]
    return [measure for measure in dict.fromkeys(stored) if measure != ROW_COUNT]


def combined(measure: Measure, values: Iterable[Value]) -> Value:
    known = [value for value in values if value is not None]
    if measure.combine == "count":
        return sum(map(int, known))
    if not known:
        return None
    if measure.combine == "sum":
        return str(reduce(EXACT.add, map(Decimal, known)))
    return {"min": min, "max": max}[measure.combine](known, key=_spark_order)


def recipe_of(check: Check, schema: StructType) -> Recipe | None:
    """None for a check that needs only the schema, or that Great Expectations must measure itself."""
    if check.type == "expect_column_to_exist":
        return None
    with blaming(check):
        try:
            terms = [term_of(schema, name) for name in check.columns]
            scope = scope_of(check, schema)
            if any(term.kind == "other" for term in terms) and not check.type.endswith("be_null"):
                # Only Spark can say which nested types it compares.
                scope = replace(scope, is_safe=False)
            return row_recipe(check, terms, scope) or aggregate_recipe(check, terms, scope)
        except KeyError as error:
            raise ProjectError(f"it needs {error.args[0]}.") from None
        except TypeError, ValueError:
            raise ProjectError(f"its arguments are not of the right form: {check.kwargs}.") from None


def _spark_order(value: int | str) -> tuple[bool, Decimal]:
    number = Decimal(value)
    return (True, Decimal(0)) if number.is_nan() else (False, number)
