from datetime import date, timedelta

import pendulum
import pytest
from airflow.sdk import DAG
from airflow.serialization.serialized_objects import DagSerialization
from airflow.timetables.base import DagRunInfo

from terrace.dates import Dates
from terrace.orchestration.backfill import Backfill, backfill_of
from terrace.orchestration.timetable import DomainTimetable
from tests.orchestration.projects import CRON

MARCH = [date(2026, 3, 1) + timedelta(days) for days in range(5)]


def as_the_scheduler_sees(cron):
    return DagSerialization.from_dict(DagSerialization.to_dict(DAG("shop", schedule=DomainTimetable(cron))))


def backfill(cron, first="2026-03-01", last="2026-03-05"):
    runs = as_the_scheduler_sees(cron).iter_dagrun_infos_between(pendulum.parse(first), pendulum.parse(last))
    return [f"backfill__{run.run_after.isoformat()}" for run in runs]


def day_of(run_id):
    return pendulum.parse(run_id.removeprefix("backfill__")).date()


@pytest.mark.parametrize("cron", ["@daily", "0 3 * * *", "59 23 * * *", "@hourly", "@monthly", None])
def test_a_backfill_has_one_run_for_each_date_asked_whatever_the_cron(cron):
    assert [day_of(run) for run in backfill(cron)] == MARCH


def test_the_time_of_day_of_a_backfills_ends_is_ignored():
    assert [day_of(run) for run in backfill("@daily", "2026-03-01T15:00", "2026-03-05T02:00")] == MARCH


def test_a_backfill_of_one_date_has_one_run():
    assert [day_of(run) for run in backfill("0 3 * * *", last="2026-03-01")] == MARCH[:1]


def test_a_run_knows_its_own_backfill_from_all_other_runs():
    earlier, mine = backfill("@daily", "2026-02-01"), backfill("@daily")
    others = ["scheduled__2026-03-09T00:00:00+00:00", "by hand", *earlier]
    states = dict.fromkeys(others, "success") | dict.fromkeys(mine)

    assert backfill_of(mine[2], states) == Backfill(Dates.of(MARCH), is_built=False)
    assert backfill_of(mine[2], states | {mine[4]: "success"}) == Backfill(Dates.of(MARCH), is_built=True)


def test_a_backfill_does_not_set_off_a_scheduled_run():
    backfilled = DagRunInfo.exact(pendulum.parse(backfill(CRON)[-1].removeprefix("backfill__")))
    upcoming = as_the_scheduler_sees(CRON).next_dagrun_info(last_automated_run_info=backfilled)

    assert upcoming.run_after > pendulum.now()


def test_scheduled_runs_follow_the_cron():
    upcoming = as_the_scheduler_sees("30 3 * * *").next_dagrun_info(last_automated_run_info=None)

    assert (upcoming.run_after.hour, upcoming.run_after.minute) == (3, 30)
    assert abs(upcoming.run_after - pendulum.now()) < timedelta(days=1)
    assert as_the_scheduler_sees(None).next_dagrun_info(last_automated_run_info=None) is None
