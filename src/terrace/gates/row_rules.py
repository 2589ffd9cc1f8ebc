"""Expectations about each row, as SQL that picks the rows which Great Expectations finds unexpected."""

from itertools import combinations
from typing import Any

from pyspark.sql.types import DecimalType, IntegralType, LongType

from terrace.gates.conditions import Scope
from terrace.gates.recipes import Measure, Recipe, bounds_of, count_of, range_wording
from terrace.gates.regexes import is_surely_valid, regexes_of
from terrace.gates.terms import Term, alike
from terrace.names import sql_text
from terrace.project.suites import Check

_UNIQUE = ("expect_column_values_to_be_unique", "expect_compound_columns_to_be_unique")
_NULLITY = {
    "expect_column_values_to_not_be_null": ("is null", "are null"),
    "expect_column_values_to_be_null": ("is not null", "are not null"),
}


def row_recipe(check: Check, terms: list[Term], scope: Scope) -> Recipe | None:
    if not terms:
        return None
    considered = _considered(check, terms)
    parts = {"rows": count_of(scope.and_()), "ignored": count_of(scope.and_(f"not ({considered})"))}
    if check.type in _UNIQUE:
        key, among = tuple(term.sql for term in terms), f"count_if({scope.and_(considered)})"
        parts["unexpected"] = Measure(f"if({among} > 1, {among}, 0)", "whole", per=key)
        repeated = scope.and_(considered, f"{among} over (partition by {', '.join(key)}) > 1")
        return Recipe(parts, _metrics, "are not unique", repeated, scope.is_safe)
    if check.type in _NULLITY:
        test, wording = _NULLITY[check.type]
        unexpected = scope.and_(f"{terms[0].sql} {test}")
        parts["ignored"] = count_of(unexpected)
    elif rule := _expected_of_value(check, terms[0]) or _expected_of_row(check, terms):
        expected, wording = rule
        unexpected = scope.and_(considered, f"not coalesce({expected}, false)")
    else:
        return None
    is_safe = scope.is_safe and all(map(is_surely_valid, regexes_of(check)))
    return Recipe({**parts, "unexpected": count_of(unexpected)}, _metrics, wording, unexpected, is_safe)


def _metrics(rows: int, ignored: int, unexpected: int) -> dict[str, Any]:
    return {"rows": int(rows), "ignored": int(ignored), "unexpected": int(unexpected)}


def _considered(check: Check, terms: list[Term]) -> str:
    ignore = check.kwargs.get("ignore_row_if", "all_values_are_missing")
    if ignore in ("neither", "never"):
        return "true"
    joiner = " and " if ignore in ("either_value_is_missing", "any_value_is_missing") else " or "
    return joiner.join(f"{term.sql} is not null" for term in terms)


def _expected_of_value(check: Check, term: Term) -> tuple[str, str] | None:
    kwargs = check.kwargs
    match check.type.removeprefix("expect_column_"):
        case "values_to_be_between":
            return _in_range(check, term), f"are not {range_wording(check)}"
        case "values_to_be_in_set":
            return term.is_in(list(kwargs["value_set"])), "are not in the set"
        case "values_to_not_be_in_set":
            return f"not {term.is_in(list(kwargs['value_set']))}", "are in the set"
        case "value_lengths_to_be_between":
            return _in_range(check, _length(term)), f"have a length that is not {range_wording(check)}"
        case "value_lengths_to_equal":
            length, (value,) = _length(term).against([kwargs["value"]])
            return f"{length} = {value}", f"have a length that is not {kwargs['value']}"
        case "values_to_match_regex" | "values_to_match_regex_list":
            joiner = " and " if kwargs.get("match_on") == "all" else " or "
            return joiner.join(_matches(check, term)) or "true", "do not match"
        case "values_to_not_match_regex" | "values_to_not_match_regex_list":
            return f"not ({' or '.join(_matches(check, term))})", "have a forbidden match"
    return None


def _expected_of_row(check: Check, terms: list[Term]) -> tuple[str, str] | None:
    kwargs = check.kwargs
    match check.type.removeprefix("expect_"):
        case "column_pair_values_a_to_be_greater_than_b":
            a, b = terms
            operator, words = (">=", "at least") if kwargs.get("or_equal") else (">", "above")
            expected = f"{a.sql} is null or {b.sql} is null or {f' {operator} '.join(alike(a, b))}"
            return expected, f"do not have {a.name} {words} {b.name}"
        case "column_pair_values_to_be_equal" | "multicolumn_values_to_be_equal":
            return " and ".join(_same(terms[0], other) for other in terms[1:]), "have unequal values"
        case "select_column_values_to_be_unique_within_record":
            repeats = " or ".join(_same(a, b) for a, b in combinations(terms, 2))
            return f"not ({repeats})", "have a repeated value"
        case "column_pair_values_to_be_in_set":
            pairs = [
                " and ".join(_is(term, value) for term, value in zip(terms, pair, strict=True))
                for pair in kwargs["value_pairs_set"]
            ]
            # An array keeps the expression shallow however many pairs there are.
            return f"array_contains(array({', '.join(['false', *pairs])}), true)", "are not in the set"
        case "multicolumn_sum_to_equal":
            total, (value,) = _sum(terms).against([kwargs["sum_total"]])
            return f"{total} = {value}", f"do not add up to {kwargs['sum_total']}"
    return None


def _in_range(check: Check, term: Term) -> str:
    bounds = bounds_of(check)
    column, literals = term.against(list(bounds.values()))
    operators = {
        "min_value": ">" if check.kwargs.get("strict_min") else ">=",
        "max_value": "<" if check.kwargs.get("strict_max") else "<=",
    }
    tests = [f"{column} {operators[key]} {literal}" for key, literal in zip(bounds, literals, strict=True)]
    return " and ".join(tests) or "true"


def _length(term: Term) -> Term:
    return Term(f"the length of {term.name}", f"length({term.read_as('text')})", DecimalType())


def _matches(check: Check, term: Term) -> list[str]:
    return [f"{term.read_as('text')} rlike {sql_text(regex)}" for regex in regexes_of(check)]


def _same(a: Term, b: Term) -> str:
    return f"coalesce({' = '.join(alike(a, b))}, {a.sql} is null and {b.sql} is null)"


def _is(term: Term, value: object) -> str:
    return f"{term.sql} is null" if value is None else term.is_in([value])


def _sum(terms: list[Term]) -> Term:
    addends = []
    for term in terms:
        number = term.read_as("number", "decimal(28, 10)")
        if isinstance(term.type, IntegralType):
            number = f"cast({number} as {'decimal(20, 0)' if isinstance(term.type, LongType) else 'bigint'})"
        addends.append(f"if({term.sql} is null, 0, {number})")
    # Spark is slow to plan nested try_add, so it is kept for the types that can overflow.
    can_overflow = any(isinstance(t.type, DecimalType) and t.type.precision > 28 for t in terms)
    return Term("the sum", _added(addends, "try_add({}, {})" if can_overflow else "({} + {})"), DecimalType())


def _added(addends: list[str], addition: str) -> str:
    """In halves, which keeps the expression shallow however many columns there are."""
    if len(addends) == 1:
        return addends[0]
    half = (len(addends) + 1) // 2
    return addition.format(_added(addends[:half], addition), _added(addends[half:], addition))
