import random
from datetime import date

import pytest

from terrace.dates import ALL_DATES, NULL_DATE, Dates
from terrace.project.patterns import compile_pattern
from terrace.warehouse.state import Step


def test_date_sets_behave_as_sets():
    chance = random.Random(1)
    for _ in range(200):
        left, right = ({chance.randrange(20) for _ in range(8)} for _ in "ab")
        a, b = Dates.of_days(left), Dates.of_days(right)
        assert (a | b, a & b, a - b) == tuple(map(Dates.of_days, (left | right, left & right, left - right)))


def test_steps_move_dates_as_spark_does(spark):
    units = ("week", "month", "quarter", "year")
    days = "explode(sequence(date'2023-12-01', date'2025-01-31')) as d"
    listed = ", ".join(f"trunc(d, '{unit}')" for unit in units)
    for day, shifted, *truncated in spark.sql(f"select d, date_add(d, -3), {listed} from (select {days})").collect():
        assert [Step(shift=-3)(day), *(Step(unit=unit)(day) for unit in units)] == [shifted, *truncated]


def test_open_ends_and_the_null_date_survive_a_step():
    assert ALL_DATES.mapped(Step(shift=5)) == ALL_DATES == ALL_DATES.mapped(Step(unit="month"))
    assert NULL_DATE.mapped(Step(shift=5)) == NULL_DATE


@pytest.mark.parametrize(
    ("pattern", "path", "day"),
    [
        ("a/{date}/x*.csv", "a/2026-03-01/x1.CSV", date(2026, 3, 1)),
        ("a/{month}.csv", "a/2026-03.csv", date(2026, 3, 1)),
        ("a/x_{date:%d%b%y}.csv", "a/x_05Jan26.csv", date(2026, 1, 5)),
        ("a/**/*.zip", "a/b/c/d.zip", None),
    ],
)
def test_a_pattern_reads_the_date_in_a_path(pattern, path, day):
    assert compile_pattern(pattern).regex.fullmatch(path)
    assert compile_pattern(pattern).date_of(path) == day
