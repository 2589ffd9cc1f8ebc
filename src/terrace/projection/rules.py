"""What a staging job may not do in either language, and what to do instead."""

import re
from collections.abc import Sequence
from enum import Enum

from terrace.errors import ProjectError
from terrace.names import PLAIN_NAME, snake_case
from terrace.rulebook import Rule

GENERATORS = frozenset(
    {"explode", "explode_outer", "posexplode", "posexplode_outer", "inline", "inline_outer", "stack"} | {"json_tuple"}
)


class UnknownColumn(ProjectError):
    def __init__(self, cause: str, remedy: str = "", place: str = "", column: str = "") -> None:
        super().__init__(cause, remedy, place)
        self.column = column


class Limit(Enum):
    JOIN = "reads one raw table, once", "Join, union or look up in a modelling job."
    FILTER = (
        "keeps every row",
        "Filter in a modelling job, or declare what every row must meet in `invariants`.",
    )
    AGGREGATE = "gives one row for each raw row", "Aggregate in a modelling job."
    GENERATOR = "gives one row for each raw row", "Make more rows in a modelling job."
    WINDOW = "reads one row at a time", "Use a modelling job, or declare `duplicates` to pick a row."
    DISTINCT = "accounts for every row", "Declare `duplicates` to say which row wins."
    ORDER = "gives its rows no order", "Sort where the table is read."
    STAR = "names its columns", "List them in a select, so that a new raw column changes nothing unannounced."
    REPEATABLE = "gives the same rows on every run", "Use the `as_of` setting, or an origin column."
    OTHER = "is a list of column expressions", "Do the rest in a modelling job."

    def broken_by(self, what: str, place: str) -> ProjectError:
        limit, remedy = self.value
        rule = {Limit.STAR: Rule.STAGING_COLUMNS, Limit.REPEATABLE: Rule.STAGING_REPEATS}.get(self, Rule.STAGING_ROWS)
        return rule.broken(f"a staging job {limit}, so it cannot use {what}.", remedy, place)


def check_output_name(name: str, place: str) -> None:
    if name.startswith("_") and re.fullmatch(r"\w+", name):
        remedy = f"Give it another name, such as source{name}."
        raise ProjectError(f"the column {name} starts with `_`, which marks terrace's own.", remedy, place)
    if not re.match(PLAIN_NAME, name):
        is_expression = "(" in name or not re.match(PLAIN_NAME, snake_case(name))
        example = "" if is_expression else f", such as {snake_case(name)}"
        remedy = f"Name it with lower-case letters, digits and underscores{example}."
        raise ProjectError(f"`{name}` is not a plain column name.", remedy, place)


def check_distinct_names(names: Sequence[str], places: Sequence[str]) -> None:
    seen = set()
    for name, place in zip(names, places, strict=True):
        if name.lower() in seen:
            raise ProjectError(f"two columns are named {name}.", "Rename or remove one.", place)
        seen.add(name.lower())
