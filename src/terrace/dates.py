"""Sets of dates, as ranges. The null date is a member like any other, so rows without a date are never missed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

NULL_DAY = 0
FIRST_DAY = date.min.toordinal()
LAST_DAY = date.max.toordinal()
SPANS_SHOWN = 4


@dataclass(frozen=True, slots=True)
class Dates:
    """Sorted, disjoint, inclusive spans of day numbers, as `date.toordinal` gives them."""

    spans: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of_spans(cls, spans: Iterable[tuple[int, int]]) -> Dates:
        merged: list[tuple[int, int]] = []
        for first, last in sorted(spans):
            if merged and first <= merged[-1][1] + 1:
                merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
            else:
                merged.append((first, last))
        return cls(tuple(merged))

    @classmethod
    def of_days(cls, days: Iterable[int]) -> Dates:
        return cls.of_spans((day, day) for day in days)

    @classmethod
    def of(cls, dates: Iterable[date]) -> Dates:
        return cls.of_days(day.toordinal() for day in dates)

    @classmethod
    def between(cls, first: date | None, last: date | None) -> Dates:
        return cls((((first or date.min).toordinal(), (last or date.max).toordinal()),))

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __contains__(self, day: int) -> bool:
        return any(first <= day <= last for first, last in self.spans)

    def __or__(self, other: Dates) -> Dates:
        return Dates.of_spans(self.spans + other.spans)

    def __invert__(self) -> Dates:
        starts = [NULL_DAY, *(last + 1 for _, last in self.spans)]
        ends = [*(first - 1 for first, _ in self.spans), LAST_DAY]
        return Dates(tuple(span for span in zip(starts, ends, strict=True) if span[0] <= span[1]))

    def __and__(self, other: Dates) -> Dates:
        return ~(~self | ~other)

    def __sub__(self, other: Dates) -> Dates:
        return ~(~self | other)

    def mapped(self, move: Callable[[date], date]) -> Dates:
        """The image under a function that keeps dates in order and null as null."""

        def moved(day: int) -> int:
            try:
                return move(date.fromordinal(day)).toordinal()
            except OverflowError:
                return FIRST_DAY if day < LAST_DAY // 2 else LAST_DAY

        # An open end stays open: it stands for "and all beyond", not for one day.
        images = (
            (first if first == FIRST_DAY else moved(first), max(moved(last), last * (last == LAST_DAY)))
            for first, last in (self - NULL_DATE).spans
        )
        return Dates.of_spans(images) | (self & NULL_DATE)

    def predicate(self, column: str) -> str:
        """A SQL condition on a quoted column, which is never null."""

        def any_of(spans: tuple[tuple[int, int], ...]) -> str:
            # Halving keeps the expression shallow enough for Spark's parser with thousands of spans.
            if len(spans) > 1:
                return f"({any_of(spans[: len(spans) // 2])} or {any_of(spans[len(spans) // 2 :])})"
            first, last = spans[0]
            bounds = [f"{column} is not null"]
            if first > FIRST_DAY:
                bounds.append(f"{column} >= date'{date.fromordinal(first)}'")
            if last < LAST_DAY:
                bounds.append(f"{column} <= date'{date.fromordinal(last)}'")
            return f"({' and '.join(bounds)})"

        real = (self - NULL_DATE).spans
        terms = [any_of(real)] if real else []
        if NULL_DAY in self:
            terms.append(f"{column} is null")
        return f"({' or '.join(terms) or 'false'})"

    def __str__(self) -> str:
        if self == ALL_DATES:
            return "all dates"
        if NULL_DAY in self and LAST_DAY in self:
            return f"all dates but {~self}"
        parts = [_describe(first, last) for first, last in (self - NULL_DATE).spans]
        if len(parts) > SPANS_SHOWN:
            parts[SPANS_SHOWN:] = [f"and {len(parts) - SPANS_SHOWN} more"]
        return ", ".join(parts + ["rows with no date"] * (NULL_DAY in self)) or "no dates"


def _describe(first: int, last: int) -> str:
    start, end = date.fromordinal(first), date.fromordinal(last)
    if first == last:
        return str(start)
    if first == FIRST_DAY:
        return f"up to {end}"
    return f"{start} onwards" if last == LAST_DAY else f"{start} to {end}"


NO_DATES = Dates()
NULL_DATE = Dates(((NULL_DAY, NULL_DAY),))
ALL_DATES = Dates(((NULL_DAY, LAST_DAY),))
