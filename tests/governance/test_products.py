import json

import pytest
from deltalake import DeltaTable

from terrace.errors import ProjectError
from tests.clinic import ANN, POLICY, PRODUCT, SOURCE, STUDY, VISITS
from tests.sandbox import day

COUNTED = "jobs/gold/published/stats/counted.sql"


def product(box, query, header="", file="jobs/gold/published/research/extra.sql"):
    box.write(file, f"/* {{grain: [k], {PRODUCT}, {header}}} */ {query}")


@pytest.mark.parametrize(
    "query",
    [
        "select visit_id as k, contact as x from fct_visits",
        "select visit_id as k, sha2(upper(contact), 256) as x from fct_visits",
        "select town as k, max(who) as x from fct_visits group by town",
        "select town as k, collect_list(named_struct('a', contact)) as x from fct_visits group by town",
        "select visit_id as k, town as x from fct_visits union all select 'z', contact from fct_visits",
        "select visit_id as k, explode(array(town, contact)) as x from fct_visits",
        "select visit_id as k, (select min(contact) from fct_visits) as x from fct_visits",
        "select visit_id as k, lag(contact) over (order by visit_id) as x from fct_visits",
        "select town as k, contact as x from fct_visits group by rollup (town, contact)",
        "with recursive r(k, n) as (select contact, 1 from fct_visits union all select k, n + 1 from r where n < 2) "
        "select visit_id as k, x from fct_visits cross join (select max(k) as x from r)",
        "select visit_id as k, concat(':)', ', count(', contact) as x from fct_visits",
        "select visit_id as k, concat('count(', contact, ')') as x from fct_visits",
    ],
)
def test_a_personal_column_is_refused_under_any_alias(clinic, query):
    product(clinic, query)
    assert "made from, one: x." in clinic.run("extra", expect=2)["extra"].messages[0]
    assert not clinic.exists("extra")


def test_counting_people_or_testing_for_null_shows_nothing_personal(clinic):
    counts = "count(distinct who) as a, count(distinct contact) as b, count_if(contact is null) as c"
    product(clinic, f"select coalesce(town, 'all') as k, {counts} from fct_visits group by rollup (town)")
    clinic.run("extra")
    assert clinic.rows("extra") == [("Leeds", 2, 2, 0), ("all", 2, 2, 0)]


def test_marking_a_column_personal_withdraws_a_product_that_has_it(clinic):
    product(clinic, "select distinct town as k from fct_visits")
    clinic.run("extra")
    clinic.edit(SOURCE, "personal: [email]", "personal: [email, town]")
    assert "forbids personal columns" in clinic.run(expect=2)["extra"].messages[0]
    assert clinic.rows("extra") == []


def test_a_reporting_job_can_band_a_personal_value_but_cannot_pass_off_a_copy(clinic):
    clinic.edit(VISITS, "date: seen_date}", "date: seen_date, anonymous: [contact]}")
    assert "contact is a copy of a personal column" in clinic.call("check", "fct_visits", expect=2)
    clinic.edit(VISITS, "email as contact", "split(email, '@')[1] as contact")
    product(clinic, "select distinct contact as k from fct_visits")
    clinic.run("fct_visits", "extra")
    assert clinic.rows("extra") == [("example.com",)]


def test_a_failed_check_does_not_name_a_person(clinic):
    check = {"type": "expect_column_values_to_be_null", "kwargs": {"column": "town"}}
    clinic.write("expectations/recall.yml", str({"expectations": [check]}))
    assert "3 of 3 rows are not null (who=[personal])" in clinic.run("recall", expect=1)["recall"].messages[0]
    assert not [path for path in clinic.leaks(ANN) if {"audit", "_data_docs", "_terrace"} & set(path.parts)]


def test_disclosure_control_suppresses_and_rounds_and_rates_follow_the_shown_counts(clinic):
    clinic.write(
        POLICY, (clinic.root / POLICY).read_text() + "stats: {disclosure: {default: {suppress_below: 8, round_to: 5}}}"
    )
    cells = "select explode(array(0, 1, 7, 8, 12, 13, 23)) as n from (select count(*) from fct_visits)"
    query = f"select cast(n as string) as k, n, 97 as whole from ({cells})"
    for header, mistake in {
        "counts: [n]": "does not say what whole is",
        "counts: [k]": "k is not a count",
        "counts: [n], rates: [whole]": "would give away the counts before rounding",
    }.items():
        product(clinic, query, header, COUNTED)
        assert mistake in clinic.run("counted", expect=2)["counted"].messages[0]
    product(clinic, query, "counts: [n, whole], rates: {percent: 100 * n div whole}", COUNTED)
    clinic.run("counted")
    assert {int(k): tuple(rest) for k, *rest in clinic.rows("counted", "k, n, whole, percent, is_suppressed")} == {
        0: (0, 95, 0, False),
        1: (None, 95, None, True),
        7: (None, 95, None, True),
        8: (10, 95, 10, False),
        12: (10, 95, 10, False),
        13: (15, 95, 15, False),
        23: (25, 95, 26, False),
    }


def test_counts_in_a_basis_with_no_rule_are_a_mistake(clinic):
    clinic.edit(STUDY, "extracts:", "counts: [people], extracts:")
    with pytest.raises(ProjectError, match="the basis research has no disclosure rule named default"):
        clinic.run()


def test_a_broken_contract_is_refused_until_the_version_is_raised(clinic):
    clinic.edit(STUDY, "sum(cost) as cost", "sum(cost) as cost, max(cost) as dearest")
    clinic.run("study")
    clinic.edit(STUDY, "sum(cost) as cost, max(cost) as dearest", "cast(sum(cost) as string) as cost")
    message = clinic.run("study", expect=2)["study"].messages[0]
    assert "cost changes from bigint to string; dearest is dropped" in message
    assert "agreed with A study, set `version: 2`" in message
    assert "breaks the contract" in clinic.call("check", "study", expect=2)
    assert len(clinic.rows("study")[0]) == 4
    clinic.edit(STUDY, "extracts:", "version: 2, extracts:")
    clinic.run("study")
    clinic.edit(STUDY, "as cost", "as spent")
    assert "set `version: 3`" in clinic.run("study", expect=2)["study"].messages[0]


def test_labels_reach_describe_and_rewrite_no_row(clinic):
    files = clinic.files("recall")
    labels = 'description: Who to call., tags: [a, b], columns: {who: "The member\'s id."}, extracts:'
    clinic.edit("jobs/gold/published/care/recall.sql", "extracts:", labels)
    clinic.edit(SOURCE, "Where they live.", "Their town.")
    assert clinic.run()["recall"].status == "relabelled"
    assert clinic.files("recall") == files
    assert DeltaTable(clinic.folder("recall")).metadata().configuration["terrace.consumer"] == "A study"
    found = json.loads(clinic.call("sql", "describe extended published_reporting__care.recall", "--format", "json"))
    described = {row["col_name"]: row for row in found}
    assert [described[name]["comment"] for name in ("who", "contact", "town")] == [
        "The member's id.",
        None,
        "Their town.",
    ]
    assert described["Comment"]["data_type"] == "Who to call."
    assert all(said in described["Table Properties"]["data_type"] for said in ("owner=Research", "tags=a, b"))
    assert "Their town." in clinic.call("sql", "describe raw.raw_clinic_members")


def test_status_reports_a_product_whose_data_is_older_than_it_states(clinic):
    clinic.edit(STUDY, "extracts:", "freshness: {days: 7, source: raw_clinic_visits}, extracts:")
    assert clinic.forecast("study", as_of=day("03-08"))["study"].status == "fresh"
    assert "delivered on 2026-03-01, 8 days before 2026-03-09" in clinic.call(
        "status", "study", "--as-of", "2026-03-09"
    )
    clinic.deliver("visits/2026-03-09.csv", "visit_id,card,seen,cost")
    clinic.run()
    assert clinic.forecast("study", as_of=day("03-09"))["study"].status == "fresh"
    assert clinic.forecast("study", as_of=day("03-17"))["study"].status == "late"


def test_an_extract_is_written_again_if_it_is_lost_and_removed_when_it_is_no_longer_wanted(clinic):
    folder = clinic.root / "extracts/published_reporting__care"
    text = (folder / "recall.csv").read_text(encoding="utf-8-sig")
    assert text.splitlines()[:2] == ['"who","contact","town"', f'"{ANN}","ann@example.com","Leeds"']
    (folder / "recall.csv").unlink()
    assert clinic.forecast()["recall"].status == "stale"
    clinic.run("recall")
    assert (folder / "recall.csv").read_text(encoding="utf-8-sig") == text
    clinic.edit("jobs/gold/published/care/recall.sql", "[csv, excel, parquet]", "[parquet]")
    clinic.run("recall")
    assert [path.name for path in folder.iterdir()] == ["recall.parquet"]


def test_an_extract_is_no_way_round_the_policy(clinic):
    clinic.edit(VISITS, "date: seen_date}", "date: seen_date, extracts: [csv]}")
    assert "an extract outside the published layer" in clinic.run("fct_visits", expect=2)["fct_visits"].messages[0]
    assert not (clinic.root / "extracts/reporting").exists()
