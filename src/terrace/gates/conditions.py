"""Row conditions, in each form that Great Expectations accepts, as SQL text."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import sqlglot
from pyspark.sql.types import StructType
from sqlglot import exp

from terrace.errors import ProjectError
from terrace.gates.terms import alike, as_bound, term_of
from terrace.project.suites import Check

type Condition = dict[str, Any]

_OPERATORS: dict[type, str] = {
    exp.EQ: "==",
    exp.NEQ: "!=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_LEGACY = re.compile(
    r"""\s*col\("(?P<name>[^"]+)"\)\s*(?:(?i:\.notnull\(\))|(?P<operator>[<>]=?|[=!]=)\s*"""
    r"""(?:(?P<number>[+-]?\d+\.?\d*(?:[eE][+-]?\d+)?)|(?:date\()?["'](?P<text>[^"']+)["']\)?))\s*"""
)


@dataclass(frozen=True, slots=True)
class Scope:
    """The rows that a check is about. A safe scope cannot raise, and gives the same rows on every run."""

    sql: str = "true"
    is_safe: bool = True

    def and_(self, *predicates: str) -> str:
        return " and ".join(f"({sql})" for sql in (self.sql, *predicates) if sql != "true") or "true"

    def only(self, column: str) -> str:
        return column if self.sql == "true" else f"if({self.sql}, {column}, null)"


class _FreeSql(Exception):
    """The condition is more than comparisons of columns and values."""


def condition_of(check: Check) -> Condition | None:
    """The check's row condition, in the structured form that Great Expectations saves."""
    written = check.kwargs.get("row_condition")
    if not written or isinstance(written, dict):
        condition = written or None
    elif str(check.kwargs.get("condition_parser")).startswith("great_expectations"):
        condition = _from_legacy(str(written))
    else:
        condition = {"type": "pass_through", "pass_through_filter": str(written)}
    if condition and condition.get("type") == "pass_through":
        _parsed(str(condition.get("pass_through_filter")))
    return condition


def scope_of(check: Check, schema: StructType) -> Scope:
    condition = condition_of(check)
    if condition is None:
        return Scope()
    try:
        return Scope(_sql(condition, schema))
    except _FreeSql:
        # The line break ends a trailing comment.
        return Scope(f"({condition['pass_through_filter']}\n)", is_safe=False)
    except KeyError, TypeError:
        raise ProjectError(f"its row condition is incomplete: {condition}.") from None


def _sql(condition: Condition, schema: StructType) -> str:
    match condition["type"]:
        case "pass_through":
            return _from_tree(_parsed(condition["pass_through_filter"]), schema)
        case "and" | "or" as word:
            return f" {word} ".join(f"({_sql(part, schema)})" for part in condition["conditions"])
    name = condition["column"]["name"]
    match condition["type"]:
        case "nullity":
            return f"{term_of(schema, name).sql} is {'' if condition['is_null'] else 'not '}null"
        case "column_comparison":
            return _between_columns(schema, name, condition["operator"], condition["other_column"]["name"])
    return _comparison(schema, name, condition["operator"], condition["parameter"])


def _comparison(schema: StructType, name: str, operator: str, value: Any) -> str:
    term = term_of(schema, name)
    if operator in ("IN", "NOT_IN"):
        return f"if({term.sql} is null, null, {'not ' if operator == 'NOT_IN' else ''}{term.is_in(value)})"
    column, (literal,) = term.against([value])
    return f"{column} {_known(operator)} {literal}"


def _between_columns(schema: StructType, left: str, operator: str, right: str) -> str:
    a, b = term_of(schema, left), term_of(schema, right)
    if a.kind == "other":
        raise a.misfit()
    return f" {_known(operator)} ".join(alike(a, b))


def _known(operator: str) -> str:
    if operator not in _OPERATORS.values():
        raise ProjectError(f"its row condition has the unknown operator {operator}.")
    return operator


def _from_tree(node: exp.Expr, schema: StructType) -> str:
    match node:
        case exp.Paren():
            return _from_tree(node.this, schema)
        case exp.Not():
            return f"not ({_from_tree(node.this, schema)})"
        case exp.And() | exp.Or():
            return f"({_from_tree(node.this, schema)}) {node.key} ({_from_tree(node.expression, schema)})"
        case exp.Is(expression=exp.Null()) if not node.args.get("negate"):
            return f"{term_of(schema, _name(node.this)).sql} is null"
        case exp.In() if node.expressions:
            return _comparison(schema, _name(node.this), "IN", [_value(item) for item in node.expressions])
        case exp.Column():
            return _comparison(schema, _name(node), "==", True)
    operator = _OPERATORS.get(type(node))
    if operator is None:
        raise _FreeSql
    if isinstance(node.expression, exp.Column):
        return _between_columns(schema, _name(node.this), operator, _name(node.expression))
    return _comparison(schema, _name(node.this), operator, _value(node.expression))


def _name(node: exp.Expr) -> str:
    if not isinstance(node, exp.Column):
        raise _FreeSql
    return ".".join(part.name for part in node.parts)


def _value(node: exp.Expr) -> object:
    match node:
        case exp.Boolean():
            return node.this
        case exp.Literal() if node.is_string and "\\" not in node.this:
            return node.this
        case exp.Literal() | exp.Neg() if node.is_number:
            return Decimal(node.sql())
        case exp.Cast(this=exp.Literal()) if node.to.is_type("date"):
            return as_bound(node.this.this)
    raise _FreeSql


def _parsed(sql: str) -> exp.Expr:
    try:
        (tree,) = sqlglot.parse(sql, read="spark")
    except sqlglot.errors.SqlglotError, ValueError:
        tree = None
    if not isinstance(tree, exp.Condition | exp.Paren) or sql.rstrip().endswith(";"):
        raise ProjectError(f"its row condition does not parse: {sql}.", "Write one Spark SQL condition.")
    return tree


def _from_legacy(text: str) -> Condition:
    found = _LEGACY.fullmatch(text)
    if not found:
        raise ProjectError(
            f"its row condition does not parse: {text}.",
            'Write it as col("amount") > 0, or leave condition_parser out and write Spark SQL.',
        )
    column = {"name": found["name"]}
    if not found["operator"]:
        return {"type": "nullity", "column": column, "is_null": False}
    number = found["number"]
    value = found["text"] or (int(number) if number.lstrip("+-").isdigit() else float(number))
    return {"type": "comparison", "column": column, "operator": found["operator"], "parameter": value}
