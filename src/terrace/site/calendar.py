"""A source's deliveries by date: which arrived, which are held, and which its rhythm says are missing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import pairwise

from terrace.project.sources import Source
from terrace.warehouse.ledger import Ledger

_STATES = ("withdrawn", "arrived", "held")
_RHYTHM_NEEDS = 3


def calendar_of(source: Source, ledger: Ledger, as_of: date) -> dict[str, tuple[str, int]]:
    """Each date's state and number of files. After the last delivery, only a `freshness` makes one missing."""
    states: dict[date, list[str]] = {}
    for delivery in ledger.latest.values():
        state = "withdrawn" if delivery.withdrawn else "held" if delivery.status == "held" else "arrived"
        states.setdefault(delivery.date, []).append(state)
    days = {day: (max(found, key=_STATES.index), len(found)) for day, found in states.items()}
    freshness = source.declared.freshness
    until = as_of - timedelta(freshness.days) if freshness else date.min
    missing = dict.fromkeys(_missing(sorted(days), until), ("missing", 0))
    return {str(day): found for day, found in sorted((missing | days).items())}


def _missing(days: Sequence[date], until: date) -> Iterator[date]:
    """The rhythm is the gap that most deliveries keep to. A feed with none has nothing missing."""
    is_monthly = all(day.day == 1 for day in days)
    numbers = [day.year * 12 + day.month - 1 if is_monthly else day.toordinal() for day in days]
    gaps = Counter(later - earlier for earlier, later in pairwise(numbers))
    if len(days) < _RHYTHM_NEEDS or 2 * max(gaps.values()) < gaps.total():
        return
    step = min(gaps, key=lambda gap: (-gaps[gap], gap))
    last = until.year * 12 + until.month - 1 if is_monthly else until.toordinal()
    # A delivery that is less than half a step late is not a missing one.
    for earlier, later in pairwise([*numbers, last + step // 2 + 1]):
        for number in range(earlier + step, later - step // 2, step):
            yield date(number // 12, number % 12 + 1, 1) if is_monthly else date.fromordinal(number)
