"""Expectations about a column or a table as a whole, as SQL aggregates."""

from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Context, Decimal
from typing import Any

from pyspark.sql.types import DecimalType, DoubleType, FloatType

from terrace.errors import ProjectError
from terrace.gates.conditions import Scope
from terrace.gates.recipes import Measure, Recipe, Value, bounds_of, count_of
from terrace.gates.terms import Kind, Term
from terrace.project.suites import Check

# Wide enough to add any doubles exactly. With no traps, opposite infinities give NaN, as they do in Spark.
EXACT = Context(prec=700, traps=[])
_EPOCH = datetime.fromisoformat("1970-01-01")


def aggregate_recipe(check: Check, terms: list[Term], scope: Scope) -> Recipe | None:
    rows = count_of(scope.and_())
    if check.type in ("expect_table_row_count_to_be_between", "expect_table_row_count_to_equal"):
        return _recipe(scope, "table.row_count", "row count", lambda rows: int(rows), rows=rows)
    if len(terms) != 1:
        return None
    (term,) = terms
    filled = count_of(scope.and_(f"{term.sql} is not null"))
    distinct = Measure(f"count(distinct {scope.only(term.sql)})", "whole")
    match check.type.removeprefix("expect_column_").removesuffix("_to_be_between"):
        case "min" | "max" | "sum" | "mean" | "median" | "stdev" as statistic:
            return _statistic(check, statistic, term, scope)
        case "unique_value_count":
            metric = "column.distinct_values.count"
            return _recipe(scope, metric, "number of distinct values", lambda n: int(n), n=distinct)
        case "proportion_of_unique_values":
            return _recipe(scope, "column.unique_proportion", "proportion", _share, part=distinct, of=filled)
        case "proportion_of_non_null_values":
            return _recipe(scope, "column.non_null_proportion", "proportion", _share, part=filled, of=rows)
        case "distinct_values_to_be_in_set" | "distinct_values_to_contain_set" | "distinct_values_to_equal_set":
            return _distinct_set(check, term, scope)
    return None


def _recipe(scope: Scope, metric: str, wording: str, value: Callable[..., Any], **parts: Measure) -> Recipe:
    return Recipe(parts, lambda **values: {metric: value(**values)}, wording, is_safe=scope.is_safe)


def _share(part: int, of: int) -> Decimal:
    return Decimal(str(int(part) / int(of) if int(of) else 0))


def _statistic(check: Check, statistic: str, term: Term, scope: Scope) -> Recipe:
    bounds = list(bounds_of(check).values())
    kind: Kind = term.kind_beside(bounds or [0]) if statistic in ("min", "max") else "number"
    if kind not in ("number", "date", "time"):
        raise term.misfit()
    read = term.read_as(kind, "decimal(38, 12)")
    if kind == "number" and not all(isinstance(bound, Decimal) for bound in bounds):
        raise ProjectError("its bounds must be numbers.")
    term.against(bounds)
    number = scope.only(_as_number(read, kind, term))
    parts = {"count": count_of(f"{number} is not null"), "value": _measure(statistic, number)}
    unreadable = scope.and_(f"trim({term.sql}) != ''", f"{read} is null") if term.kind == "text" else None
    if unreadable:
        parts["unreadable"] = count_of(unreadable)

    def metrics(count: int, value: Value, unreadable: int = 0) -> dict[str, Any]:
        observed: object = None
        if value is not None and not int(unreadable):
            total = Decimal(value)
            observed = Context(prec=38).divide(total, int(count)) if statistic == "mean" else _as(kind, total)
        elif statistic == "sum" and check.promise and not int(unreadable):
            # An empty delivery meets a control total of zero.
            observed = Decimal(0)
        name = "standard_deviation" if statistic == "stdev" else statistic
        return {f"column.{name}": observed, "unreadable": int(unreadable)}

    wording = {"min": "minimum", "max": "maximum", "stdev": "standard deviation"}.get(statistic, statistic)
    return Recipe(parts, metrics, wording, unreadable, scope.is_safe)


def _measure(statistic: str, number: str) -> Measure:
    match statistic:
        case "min" | "max":
            return Measure(f"cast({statistic}({number}) as string)", statistic)
        case "median":
            return Measure(f"median(nanvl(cast({number} as double), null))", "whole")
        case "stdev":
            return Measure(f"stddev_samp({number})", "whole")
    # An overflow must not look like a file that has no values.
    return Measure(f"if(count({number}) = 0, null, coalesce(cast(try_sum({number}) as string), 'NaN'))", "sum")


def _as_number(sql: str, kind: Kind, term: Term) -> str:
    if kind != "number":
        return f"unix_date({sql})" if kind == "date" else f"unix_micros(cast({sql} as timestamp))"
    if isinstance(term.type, FloatType | DoubleType):
        return f"cast({sql} as double)"
    return sql if term.kind == "text" or isinstance(term.type, DecimalType) else f"cast({sql} as decimal(20, 0))"


def _as(kind: Kind, number: Decimal) -> Decimal | str:
    if kind == "number":
        return number
    try:
        moment = _EPOCH + int(number) * (timedelta(days=1) if kind == "date" else timedelta(microseconds=1))
    except OverflowError:
        moment = datetime.min if number < 0 else datetime.max  # noqa: DTZ901
    # As text, which Great Expectations reads as a day or as a moment to suit the bounds.
    return (moment.date() if kind == "date" else moment).isoformat()


def _distinct_set(check: Check, term: Term, scope: Scope) -> Recipe:
    values = [value for value in check.kwargs["value_set"] or () if value is not None]
    column, literals = term.against(values)
    stray = scope.and_(f"{term.sql} is not null", f"not {term.is_in(values)}")
    parts = {
        "strays": Measure(f"count(distinct if({stray}, {term.sql}, null))", "whole"),
        "found": Measure(f"count(distinct if({scope.and_(term.is_in(values))}, {column}, null))", "whole"),
    }

    def metrics(strays: int, found: int) -> dict[str, Any]:
        return {
            "column.distinct_values.not_in_set.count": int(strays),
            "column.distinct_values.missing_from_column.count": len(set(literals)) - int(found),
        }

    return Recipe(parts, metrics, "", None if "contain" in check.type else stray, scope.is_safe)
