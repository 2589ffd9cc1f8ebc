"""How the metrics that Great Expectations needs for one check are got from SQL aggregates."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from terrace.errors import ProjectError
from terrace.fingerprint import fingerprint
from terrace.gates.terms import as_bound
from terrace.project.suites import Check

type Value = int | str | None


@dataclass(frozen=True, slots=True)
class Measure:
    """One aggregate. A count is an int; any other number is text, which JSON keeps exact.

    A `whole` measure cannot be combined over files. With `per`, it is taken for each group and added up.
    """

    sql: str
    combine: Literal["count", "sum", "min", "max", "whole"]
    per: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return fingerprint(self.sql, *self.per)[:12]


ROW_COUNT = Measure("count(1)", "count")


@dataclass(frozen=True, slots=True)
class Recipe:
    """`metrics` is called with each part's value, by name. `unexpected` is true of the rows at fault.

    `wording` says what is wrong with those rows, or else names the observed value.
    """

    parts: Mapping[str, Measure]
    metrics: Callable[..., dict[str, Any]]
    wording: str
    unexpected: str | None = None
    is_safe: bool = True

    def is_stored(self, measure: Measure) -> bool:
        return self.is_safe and measure.combine != "whole"


def count_of(predicate: str) -> Measure:
    return ROW_COUNT if predicate == "true" else Measure(f"count_if({predicate})", "count")


def bounds_of(check: Check) -> dict[str, Any]:
    given = [key for key in ("min_value", "max_value") if check.kwargs.get(key) is not None]
    return {key: as_bound(check.kwargs[key]) for key in given}


def range_wording(check: Check) -> str:
    words = {
        "min_value": "above" if check.kwargs.get("strict_min") else "at least",
        "max_value": "below" if check.kwargs.get("strict_max") else "at most",
    }
    bounds = bounds_of(check)
    if len(bounds) == 2 and bounds["min_value"] == bounds["max_value"]:
        return str(bounds["min_value"])
    return " and ".join(f"{words[key]} {bound}" for key, bound in bounds.items())


@contextmanager
def blaming(check: Check) -> Iterator[None]:
    try:
        yield
    except ProjectError as error:
        if error.place:
            raise
        error.cause, error.place = f"{check.label}: {error.cause}", check.place
        raise
