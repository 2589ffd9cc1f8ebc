"""Chooses the strict conversion for a target type."""

import re
from dataclasses import dataclass
from functools import cache

from terrace.conversions import moments, numbers
from terrace.conversions.converter import Converter
from terrace.conversions.patterns import letters
from terrace.conversions.style import TextStyle
from terrace.errors import ProjectError

_INTEGERS = ("tinyint", "smallint", "int", "bigint")
_KINDS = (*_INTEGERS, "float", "double", "boolean", "date", "timestamp", "time")
_SYNONYMS = {
    "byte": "tinyint",
    "short": "smallint",
    "integer": "int",
    "long": "bigint",
    "real": "float",
    "timestamp_ltz": "timestamp",
}
_DECIMAL = re.compile(r"(?:decimal|dec|numeric)(?:\((\d+)(?:,(-?\d+))?\))?")


@dataclass(frozen=True, slots=True)
class Target:
    kind: str
    patterns: tuple[str, ...] = ()
    precision: int = 0
    scale: int = 0


def target(sql_type: str, *patterns: str) -> Target:
    name = "".join(sql_type.lower().split())
    if found := _DECIMAL.fullmatch(name):
        precision, scale = int(found[1] or 10), int(found[2] or 0)
        if not (0 <= scale <= precision and 1 <= precision <= 38):
            remedy = "Give 1 to 38 digits in all, then how many of them are decimal places."
            raise ProjectError(f"{name} is not a type.", remedy)
        return Target("decimal", (), precision, scale)
    kind = _SYNONYMS.get(name, name)
    if kind not in _KINDS:
        remedy = f"Convert to string, decimal(p, s), {', '.join(_KINDS[:-1])} or {_KINDS[-1]}."
        raise ProjectError(f"staging has no strict conversion to {sql_type}.", remedy)
    for pattern in patterns:
        if pattern != moments.EXCEL_SERIAL:
            letters(pattern, kind)
    return Target(kind, patterns)


def as_text(value: str, to: Target, sql_type: str) -> str:
    """A value of any type as the text that its converter reads, so that one set of rules serves both."""
    if sql_type == "boolean" and to.kind != "boolean":
        value = f"cast({value} AS int)"
    return value if sql_type == "string" else f"cast({value} AS string)"


@cache
def converter(to: Target, style: TextStyle, typed: bool = False) -> Converter:
    """With `typed`, the text is Spark's own spelling of a value, so the source's style does not apply."""
    style = TextStyle() if typed else style
    if to.patterns:
        return moments.by_patterns(to.kind, to.patterns, style)
    match to.kind:
        case "decimal":
            return numbers.decimal(to.precision, to.scale, style.decimal)
        case "float" | "double":
            return numbers.floating(to.kind, style.decimal)
        case "boolean":
            return numbers.boolean()
        case "date":
            return moments.date(style, typed)
        case "timestamp":
            return moments.timestamp(style)
        case "time":
            return moments.time(typed)
    return numbers.integer(to.kind, style.decimal, typed)
