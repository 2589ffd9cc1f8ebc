"""What one run of an Airflow backfill builds: the dates of all its runs, so that the rest find them fresh."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from terrace.dates import Dates

_PREFIX = "backfill__"
_TIME_STARTS = len(f"{_PREFIX}2026-03-01")


@dataclass(frozen=True, slots=True)
class Backfill:
    """`is_built` once any of its runs has finished its first task."""

    dates: Dates
    is_built: bool


def backfill_of(run_id: str, first_task_states: Mapping[str, str | None]) -> Backfill:
    """The states are by run id. A backfill's runs share the time of day that the timetable stamped."""
    runs = [
        other
        for other in (run_id, *first_task_states)
        if other.startswith(_PREFIX) and other[_TIME_STARTS:] == run_id[_TIME_STARTS:]
    ]
    dates = Dates.of(date.fromisoformat(run[len(_PREFIX) : _TIME_STARTS]) for run in runs)
    return Backfill(dates, any(first_task_states.get(run) == "success" for run in runs))
