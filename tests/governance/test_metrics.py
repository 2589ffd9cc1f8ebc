import json

import pytest

from terrace.errors import ProjectError
from tests.sandbox import Sandbox

METRICS = "jobs/gold/semantic/queue.yml"
QUEUE = {
    "jobs/bronze/raw/queue.yml": "tables: {rows: {files: queue.csv}}",
    "jobs/silver/staging/queue/stg_queue.sql": """
        /* {grain: [week_date, site, person]} */
        select cast(week as date) as week_date, site, person, cast(days as int) as days from raw_queue_rows
    """,
    "jobs/gold/reporting/queue/fct_queue.sql": """
        /* {description: x, grain: [week_date, site, person]} */ select week_date, site, person, days from stg_queue
    """,
    METRICS: """
        fct_queue:
          time: week_date
          snapshot: true
          dimensions: [site]
          metrics:
            entries: {description: Entries., measure: count(*)}
            people: {description: People., measure: count(distinct person)}
            quick_share: {description: Quick., numerator: count_if(days < 10), denominator: entries}
    """,
    "jobs/gold/semantic/flow.yml": """
        fct_queue:
          time: week_date
          snapshot: false
          metrics:
            days_seen: {description: Days., measure: sum(days)}
    """,
}
ROWS = [
    "03-22,A,1,1",
    "03-22,C,9,1",
    "03-29,A,1,8",
    "03-29,A,2,20",
    "04-05,A,1,15",
    "04-05,A,2,27",
    "04-05,A,3,1",
    "04-05,B,1,2",
]


@pytest.fixture(scope="module")
def queue(tmp_path_factory, spark):
    box = Sandbox(tmp_path_factory.mktemp("queue"), QUEUE)
    box.deliver("queue.csv", "week,site,person,days", *(f"2026-{row}" for row in ROWS))
    box.run()
    return box


def answer(box, *arguments):
    return [tuple(row.values()) for row in json.loads(box.call(*arguments, "--format", "json"))]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("entries", [("2026-04-05", 4)]),
        ("entries --to 2026-04-01", [("2026-03-29", 2)]),
        ("entries --by month", [("2026-03-01", "2026-03-29", 2), ("2026-04-01", "2026-04-05", 4)]),
        ("entries --by site,month --to 2026-03-31", [("A", "2026-03-01", "2026-03-29", 2)]),
        ("entries --by week_date", [("2026-03-22", 2), ("2026-03-29", 2), ("2026-04-05", 4)]),
        ("people", [("2026-04-05", 3)]),
        ("people --by site", [("A", "2026-04-05", 3), ("B", "2026-04-05", 1)]),
        ("quick_share", [("2026-04-05", 0.5)]),
        ("days_seen --by month", [("2026-03-01", 30), ("2026-04-01", 45)]),
        ("days_seen --from 2026-03-29", [(73,)]),
    ],
)
def test_a_snapshot_is_never_summed_across_weeks_and_a_ratio_is_taken_last(queue, question, expected):
    assert answer(queue, "metric", *question.split()) == expected


def test_a_view_works_out_each_grouping_from_the_rows(queue):
    query = "select grouped_by, site, people from semantic.people where week_date = '2026-04-05' order by all"
    assert answer(queue, "sql", query) == [("", None, 3), ("site", "A", 3), ("site", "B", 1)]


def test_a_wrong_question_names_what_can_be_asked(queue):
    assert "Did you mean site?" in queue.call("metric", "people", "--by", "sites", expect=2)
    assert "Did you mean people?" in queue.call("metric", "peopel", expect=2)
    assert "quick_share" in queue.call("metric")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("people:", "days_seen:", "days_seen is also defined at jobs/gold/semantic/flow.yml:5"),
        ("fct_queue:", "stg_queue:", "stg_queue is not a reporting table"),
        ("count(*)", "days", "queue.yml:6: `days` is not an aggregate"),
        ("count(*)", "(select count(*) from raw.x)", "is not an aggregate"),
        (", denominator: entries", "", "a `numerator` and a `denominator`"),
        ("  snapshot: true\n", "", "`snapshot` is missing"),
    ],
)
def test_a_wrong_definition_is_refused_with_its_place(tmp_path, old, new, message):
    box = Sandbox(tmp_path, QUEUE)
    box.edit(METRICS, old, new)
    with pytest.raises(ProjectError) as error:
        box.forecast()
    assert message in str(error.value)


def test_a_column_that_a_metric_reads_cannot_be_dropped(queue, tmp_path):
    box = queue.copy(tmp_path / "copy")
    box.edit("jobs/gold/reporting/queue/fct_queue.sql", ", days from", " from")
    assert "reads days, which fct_queue does not have" in box.run(expect=2)["fct_queue"].messages[0]
