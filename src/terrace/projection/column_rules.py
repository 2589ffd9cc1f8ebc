"""Finds what a staging job may not do inside a PySpark Column, from the Column's text."""

import re
from collections.abc import Collection, Iterator

from terrace.errors import ProjectError
from terrace.project.outside import UNREPEATABLE
from terrace.projection.recording import mentions
from terrace.projection.rules import GENERATORS, Limit

_CASTS = (
    "cast|to_date|to_timestamp(?:_ltz|_ntz)?|(?:to_)?unix_timestamp|date|timestamp|boolean"
    "|tinyint|smallint|int|bigint|float|double|decimal"
)
_RULES = (
    (Limit.GENERATOR, rf"\b({'|'.join(GENERATORS)})\("),
    (Limit.REPEATABLE, rf"\b({'|'.join(UNREPEATABLE)})\("),
    (Limit.WINDOW, r"\)\s*(?:ignore nulls\s*)?(over)\s*\(|\b(window)Expression\("),
    (Limit.JOIN, r"\(\s*(select)\s|\b(subquery)Expression\("),
)
_REMEDY = "Use terrace.convert: integer, decimal, double, boolean, date, timestamp or time."


def check_column(text: str, text_columns: Collection[str], place: str) -> None:
    for rule, pattern in _RULES:
        if found := re.search(pattern, text, re.IGNORECASE):
            raise rule.broken_by(f"`{found[found.lastindex or 0].lower()}`", place)
    for cast, argument in _casts(text):
        if read := sorted(mentions(argument).intersection(text_columns)):
            cause = f"Spark's own `{cast}` can round, cut or lose the text of {read[0]} without a word."
            raise ProjectError(cause, _REMEDY, place)


def _casts(text: str) -> Iterator[tuple[str, str]]:
    for found in re.finditer(rf"\b((?:try_)?(?:{_CASTS}))\s*\(", text, re.IGNORECASE):
        argument = _bracketed(text[found.end() :])
        if not re.search(r"\bas (string|varchar\(\d+\)|binary)\s*$", argument, re.IGNORECASE):
            yield found[1].lower(), argument
    for found in re.finditer(r"::\s*+(?!string)", text, re.IGNORECASE):
        yield "::", text[: found.start()]


def _bracketed(rest: str) -> str:
    depth = 1
    for found in re.finditer(r"'(?:[^'\\]|\\.)*'|[()]", rest):
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if depth == 0:
            return rest[: found.start()]
    return rest
