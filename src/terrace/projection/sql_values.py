"""Writes a setting's value as a Spark SQL literal."""

from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise

from sqlglot.dialects.spark import Spark
from sqlglot.tokenizer_core import TokenType

from terrace.errors import ProjectError
from terrace.names import sql_text


def with_values(query: str, parameters: Mapping[str, object]) -> str:
    """Writes out each `:name`, because Spark's own binding leaves a map unbound."""
    if not parameters:
        return query
    tokens = Spark().tokenize(query)
    for before, (colon, name) in reversed(list(zip(tokens, pairwise(tokens[1:]), strict=False))):
        # In `struct<name:int>` and `json:name`, the colon touches a name.
        is_attached = before.end + 1 == colon.start and (query[before.end].isalnum() or query[before.end] in "_`")
        if colon.token_type is TokenType.COLON and name.text in parameters and not is_attached:
            query = query[: colon.start] + literal(parameters[name.text]) + query[name.end + 1 :]
    return query


def literal(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case str():
            return sql_text(value)
        case bool():
            return str(value).lower()
        case int() | float() | Decimal() if Decimal(value).is_finite():
            return f"({value})"
        case datetime():
            return f"TIMESTAMP '{value.isoformat()}'"
        case date():
            return f"DATE '{value.isoformat()}'"
        case list() | tuple():
            return f"array({', '.join(map(literal, value))})"
        case Mapping() if len({_kind(item) for item in value.values() if item is not None}) > 1:
            return f"named_struct({', '.join(f'{sql_text(str(k))}, {literal(v)}' for k, v in value.items())})"
        case Mapping():
            return f"map({', '.join(f'{literal(k)}, {literal(v)}' for k, v in value.items())})"
    raise ProjectError(f"SQL has no literal for the setting {value!r}.", "Use text, a number or a date.")


def _kind(value: object) -> type:
    return int if isinstance(value, float | Decimal) else type(value)
