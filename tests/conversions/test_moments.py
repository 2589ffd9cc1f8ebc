import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from terrace.conversions.expressions import target
from terrace.conversions.style import TextStyle
from terrace.errors import ProjectError


def test_dates(check):
    fifth = [
        *["2026-01-05", " 2026-1-5\n", "2026/01/05", "2026.01.05", "20260105", "2026-Jan-05", "05JAN2026"],
        *[
            "5 Jan 2026",
            "05-jan-2026",
            "5th January, 2026",
            "Jan 5, 2026",
            "Jan. 5th 2026",
            "Monday, 5 January 2026",
        ],
        *["2026-01-05 00:00:00", "2026-01-05T00:00:00.000Z", "5 Jan 2026 12:00 AM"],
    ]
    others = {"25/04/2026": date(2026, 4, 25), "4/25/2026": date(2026, 4, 25), "04.04.2026": date(2026, 4, 4)}
    check(
        "date",
        dict.fromkeys(fifth, date(2026, 1, 5)) | others | {"99991231": date.max},
        {
            "set the source's `date_order`": ["03/04/2026", "3-4-2026 00:00"],
            "no such date": [
                "2026-02-29",
                "2026-13-01",
                "31 Apr 2026",
                "13/13/2026",
                "00/04/2026",
                "00/00/2026",
            ],
            "no century": ["03/04/26", "5-Jan-26"],
            "time of day": ["2026-01-05 10:00", "2026-01-05T00:00:00+01:00", "2026-01-05 00:00:00.0000001"],
            "weekday": ["Tue 5 Jan 2026"],
            "not a date": [
                "2024",
                "2024-01",
                "2024-01-05 junk",
                "Jan 2026",
                "45000",
                "05012026",
                "0000-01-01",
                "today",
            ],
        },
    )


@pytest.mark.parametrize(
    ("order", "text", "swapped"), [("dmy", "03/04/2026", "04/25/2026"), ("mdy", "04/03/2026", "25/04/2026")]
)
def test_the_date_order_decides_and_is_never_overridden(check, order, text, swapped):
    values = dict.fromkeys([text, "2026-04-03", "3 Apr 2026"], date(2026, 4, 3))
    check("date", values, {f"`date_order`, {order}": [swapped]}, date_order=order)


def test_timestamps(check):
    evening = [
        *[
            "2026-03-01T23:30:00Z",
            "2026-03-01 23:30",
            "2026-03-02T12:30:00+13:00",
            "2026-03-01 18:30:00 -0500",
        ],
        *[
            "2026-03-02 00:30:00+01",
            "1 Mar 2026 11:30 pm",
            "Sun, 01 Mar 2026 23:30:00 GMT",
            "20260301T233000Z",
        ],
        *["2026-03-01 23:30:00.000000000 UTC", "March 1, 2026, 11:30 P.M."],
    ]
    check(
        "timestamp",
        dict.fromkeys(evening, "2026-03-01 23:30:00")
        | {"2026-03-01": "2026-03-01 00:00:00", "2026-03-01 1:02:03,45": "2026-03-01 01:02:03.45"},
        {
            "finer than a microsecond": ["2026-03-01 23:30:00.1234567"],
            "no such time": [
                "2026-03-01 24:00:00",
                "2026-03-01 23:59:60",
                "2026-03-01 13:00 pm",
                "2026-03-01 10:00+25:00",
            ],
            "no such date": ["2026-02-30 10:00:00"],
            "`date_order`": ["03/04/2026 10:00"],
            "not a timestamp": ["10:00", "1772407800", "2026-03-01 10", "2026-03-01 10:00 EST", "now"],
        },
    )


def test_local_time_becomes_utc_and_an_offset_wins(check):
    check(
        "timestamp",
        {
            "2026-01-05 12:00:00": "2026-01-05 12:00:00",
            "2026-07-01 12:00:00.5": "2026-07-01 11:00:00.5",
            "2026-07-01": "2026-06-30 23:00:00",
            "2026-07-01T12:00:00Z": "2026-07-01 12:00:00",
            "2026-07-01 12:00 UTC": "2026-07-01 12:00:00",
            "2026-10-25 01:30+01:00": "2026-10-25 00:30:00",
        },
        {
            "skips": ["2026-03-29 01:30:00"],
            "repeats": ["2026-10-25 01:30:00"],
            "no such date": ["2026-02-30 10:00:00"],
        },
        timezone="Europe/London",
    )


@pytest.mark.parametrize("name", ["America/New_York", "Australia/Lord_Howe"])
def test_local_times_around_clock_changes_agree_with_python(converted, name):
    zone, expected = ZoneInfo(name), {}
    days = [datetime(2024, 1, 1, tzinfo=zone) + timedelta(n) for n in range(366)]
    for day in (day for day in days if day.utcoffset() != (day + timedelta(1)).utcoffset()):
        for local in (day + timedelta(minutes=15 * n) for n in range(-100, 100)):
            is_single = local.utcoffset() == local.replace(fold=1).utcoffset()
            expected[f"{local:%F %T}"] = f"{local.astimezone(UTC):%F %T}" if is_single else "fails"
    assert "fails" in expected.values()
    found = converted(expected, "timestamp", timezone=name)
    assert {text: value.split(": ")[0] for text, value in found.items()} == expected


def test_random_moments_survive_each_spelling(converted):
    generator, expected = random.Random(7), {}
    for _ in range(400):
        moment = datetime(1900, 1, 1, tzinfo=UTC) + timedelta(seconds=generator.randrange(6 * 10**9))
        day = generator.choice(["%F", "%d/%m/%Y", "%Y%m%d", "%a %d %b %Y", "%A, %B %d, %Y", "%d-%b-%Y"])
        expected[moment.strftime(f"{day} {generator.choice(['%T', '%I:%M:%S %p'])}")] = f"{moment:%F %T}"
    assert converted(expected, "timestamp", date_order="dmy") == expected


def test_times_of_day(check):
    check(
        "time",
        dict.fromkeys(["21:00:00", "21:00", "9pm", " 9:00 PM", "21:00:00.000"], "21:00:00")
        | {"12:05am": "00:05:00", "12 pm": "12:00:00", "9:05:01.250": "09:05:01.25"},
        {
            "no such time": ["24:00", "9:60", "0:30 am"],
            "not a time": ["9", "0930", "9:5", "09:00Z", "2026-01-05 09:00"],
        },
    )


def test_a_pattern_is_the_only_spelling_read(check):
    misfits = {"with the pattern dd/MM/yy": ["2026-04-03", "31/04/26", "03/04/26 x", "03/04/2026"]}
    check("date", {" 03/04/26 ": date(2026, 4, 3)}, misfits, pattern="dd/MM/yy")
    check(
        "date",
        {"RTT-April-2026": date(2026, 4, 1), "RTT-APRIL-2026": date(2026, 4, 1)},
        {},
        pattern="'RTT'-MMMM-yyyy",
    )
    check("time", {"0930": "09:30:00"}, {"pattern": ["2500"]}, pattern="HHmm")
    london = {"timezone": "Europe/London"}
    values, failures = (
        {"202607011200": "2026-07-01 11:00:00"},
        {"repeats": ["202610250130"], "pattern": ["x"]},
    )
    check("timestamp", values, failures, pattern="yyyyMMddHHmm", **london)
    values, failures = {"2026 00.120000000 Z": "2026-01-01 00:00:00.12"}, {"finer": ["2026 00.123456789 Z"]}
    check("timestamp", values, failures, pattern="yyyy ss.SSSSSSSSS X", **london)


@pytest.mark.parametrize(
    "pattern",
    ["YYYY-MM-dd", "%Y-%m-%d", "yyyy-mm-dd", "yyyy-MM-DD", "dd/MM", "yyyy-MM-dd hh:mm", "yyyy-MM-ddTHH", ""],
)
def test_a_pattern_that_would_misread_is_refused(pattern):
    with pytest.raises(ProjectError, match="the pattern"):
        target("timestamp", pattern)


@pytest.mark.parametrize("name", ["EST", "Europe/Lundun", "+01:00", "../UTC", ""])
def test_a_time_zone_is_a_region(name):
    with pytest.raises(ValidationError, match="not a time zone"):
        TextStyle(timezone=name)
