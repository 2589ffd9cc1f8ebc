"""When a domain runs: on its cron schedule, and once for each day of a backfill."""

from random import randrange
from typing import Any

from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable
from airflow.timetables.trigger import CronTriggerTimetable
from pendulum import UTC, DateTime


class DomainTimetable(Timetable):
    """Airflow's cron timetables backfill the cron's ticks, which drops the last day of `0 3 * * *`."""

    def __init__(self, cron: str | None) -> None:
        self._cron = cron
        self._ticks = CronTriggerTimetable(cron, timezone="UTC") if cron else None
        self.description = self._ticks.description if self._ticks else "Only when triggered"

    @property
    def summary(self) -> str:
        return self._cron or "On demand"

    def serialize(self) -> dict[str, Any]:
        return {"cron": self._cron}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Timetable:
        return cls(data["cron"])

    def validate(self) -> None:
        if self._ticks:
            self._ticks.validate()

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        return DataInterval.exact(run_after)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = last_automated_data_interval
        # The DAGs never catch up and have no end date, so only a backfill asks this.
        if restriction.catchup and restriction.earliest and restriction.latest:
            moment = last.start.add(days=1) if last else _stamped(restriction.earliest)
            return DagRunInfo.exact(moment) if moment.date() <= restriction.latest.date() else None
        if self._ticks is None:
            return None
        upcoming = self._ticks.next_dagrun_info(last_automated_data_interval=last, restriction=restriction)
        if upcoming and last and last.start.microsecond:
            # No tick was missed since a backfill's old date, so the backfill must not set off a full run.
            first = self._ticks.next_dagrun_info(last_automated_data_interval=None, restriction=restriction)
            return first if first and first.run_after > upcoming.run_after else upcoming
        return upcoming


def _stamped(day: DateTime) -> DateTime:
    """Midnight, plus some microseconds that all the runs of one backfill share.

    By default Airflow leaves out a logical date that has had a run, though its tables may be stale again.
    And it does not tell a task which backfill it belongs to. The stamp answers both.
    """
    return DateTime(day.year, day.month, day.day, microsecond=randrange(1, 1_000_000), tzinfo=UTC)
