"""Columns and values as SQL text, paired so that comparing them cannot raise under ANSI mode."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation
from typing import Literal

from pyspark.sql import types

from terrace.errors import ProjectError, suggest
from terrace.names import quoted, sql_text
from terrace.rulebook import Rule

type Kind = Literal["number", "text", "date", "time", "boolean", "other"]

_COLUMN_KINDS: dict[Kind, tuple[type, ...]] = {
    "number": (types.NumericType,),
    "text": (types.StringType, types.VarcharType, types.CharType),
    "date": (types.DateType,),
    "time": (types.TimestampType, types.TimestampNTZType),
    "boolean": (types.BooleanType,),
}
_VALUE_KINDS: dict[Kind, tuple[type, ...]] = {
    "boolean": (bool,),
    "number": (int, float, Decimal),
    "time": (datetime,),
    "date": (date,),
    "text": (str,),
}
# A cast alone would take '1d' and 'NaN' as numbers, and '2024' as a date.
_NUMBER = sql_text(r"^\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?\s*$")
_DAY = sql_text(r"^\s*\d{4}-\d\d-\d\d")


@dataclass(frozen=True, slots=True)
class Term:
    name: str
    sql: str
    type: types.DataType

    @property
    def kind(self) -> Kind:
        return _kind(self.type, _COLUMN_KINDS)

    def read_as(self, kind: Kind, number_type: str = "double") -> str:
        """Null where text does not read as that kind."""
        if self.kind == kind or {self.kind, kind} == {"date", "time"}:
            return self.sql
        match self.kind, kind:
            case "text", "number":
                return f"if({self.sql} rlike {_NUMBER}, try_cast({self.sql} as {number_type}), null)"
            case "text", "time":
                return f"if({self.sql} rlike {_DAY}, try_cast({self.sql} as timestamp), null)"
            case "text", "date":
                return f"cast({self.read_as('time')} as date)"
            case "text", "boolean":
                return f"try_cast({self.sql} as boolean)"
            case "number" | "date" | "time" | "boolean", "text":
                return f"cast({self.sql} as string)"
        raise self.misfit()

    def against(self, values: Sequence[object]) -> tuple[str, list[str]]:
        """The column and the values, in one kind."""
        kind = self.kind_beside(values)
        literals = [_literal(value, kind) for value in values]
        if "" in literals:
            raise ProjectError(
                f"{self.name} is of type {self.type.simpleString()}, "
                f"so it cannot be compared with {values[literals.index('')]!r}."
            )
        return self.read_as(kind), literals

    def kind_beside(self, values: Sequence[object]) -> Kind:
        if self.kind != "text":
            return self.kind
        kinds = {_kind(value, _VALUE_KINDS) for value in values}
        return "time" if kinds == {"date", "time"} else kinds.pop() if len(kinds) == 1 else "text"

    def is_in(self, values: Sequence[object]) -> str:
        """Never null. A null among the values is left out, as in SQL it would let every row through."""
        column, literals = self.against([value for value in values if value is not None])
        return f"coalesce({column} in ({', '.join(literals)}), false)" if literals else "false"

    def misfit(self) -> ProjectError:
        return ProjectError(f"it does not apply to {self.name}, which is of type {self.type.simpleString()}.")


def term_of(schema: types.StructType, name: str) -> Term:
    """A column, or a struct's field as `column.field`. Case is ignored, as Spark does."""
    terms = _terms(schema)
    for term in terms:
        if term.name.casefold() == name.strip("`").casefold():
            return term
    names = [term.name for term in terms]
    remedy = suggest(name, names, f"It has {', '.join(names)}.")
    raise Rule.REFERENCES.broken(f"the table has no column {name}.", remedy, "")


def alike(*terms: Term) -> list[str]:
    """The columns in one kind, with text read as the others are."""
    kinds = [term.kind for term in terms if term.kind != "text"]
    return [term.read_as(kinds[0] if kinds else "text") for term in terms]


def as_bound(value: object) -> object:
    """A number as a Decimal and a moment as UTC with no zone. Text counts if it spells either."""
    if isinstance(value, str):
        for parse in (Decimal, date.fromisoformat, datetime.fromisoformat):
            with suppress(ValueError, InvalidOperation):
                return as_bound(parse(value))
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return Decimal(str(value)) if _kind(value, _VALUE_KINDS) == "number" else value


def _terms(struct: types.StructType, name: str = "", sql: str = "") -> list[Term]:
    terms = [Term(name + field.name, sql + quoted(field.name), field.dataType) for field in struct]
    for term in terms.copy():
        if isinstance(term.type, types.StructType):
            terms += _terms(term.type, f"{term.name}.", f"{term.sql}.")
    return terms


def _kind(thing: object, kinds: dict[Kind, tuple[type, ...]]) -> Kind:
    return next((kind for kind, classes in kinds.items() if isinstance(thing, classes)), "other")


def _literal(value: object, kind: Kind) -> str:
    """Empty if the value is not of that kind."""
    match kind, as_bound(value):
        case "text", _:
            return sql_text(str(value))
        case "boolean", _ if str(value).lower() in ("true", "false"):
            return str(value).lower()
        case "number", Decimal() as number:
            # Beside the widest decimals, Spark would round a decimal literal's fraction away.
            is_whole = number.is_finite() and abs(number) < 10**37 and number == int(number)
            return str(int(number)) if is_whole else f"double('{float(number)}')"
        case "date" | "time", datetime() as moment:
            return f"timestamp'{moment.isoformat()}Z'"
        case "date" | "time", date() as day:
            return f"date'{day}'"
    return ""
