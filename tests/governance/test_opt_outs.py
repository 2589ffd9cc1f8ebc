from datetime import date, timedelta

import pytest

from terrace.plan.forecast import has_work
from tests.clinic import ANN, BOB, CAT, CLINIC, POLICY, PRODUCT, STUDY, VISITS, opt_out, study
from tests.sandbox import day
from tests.shop import at_least_zero

WITHOUT_CAT = {1: (2, 11), 2: (2, 11000)}
WITHOUT_BOB_OR_CAT = {1: (1, 1), 2: (1, 1000)}
EXTRACT = "extracts/published_reporting__research/study.csv"


def is_withdrawn(box):
    has_no_files = not list(box.folder("study").glob("*.parquet")) and not (box.root / EXTRACT).exists()
    return has_no_files and box.rows("study") == []


def test_a_job_that_renames_the_key_and_aggregates_never_sees_who_opted_out(built_clinic):
    assert study(built_clinic) == WITHOUT_CAT
    assert built_clinic.rows("recall", "who") == [(ANN,), (BOB,), (CAT,)]
    assert (CAT,) in built_clinic.rows("fct_visits", "who")
    assert {each.status for each in built_clinic.forecast().values()} == {"fresh"}


def test_an_opt_out_ignores_the_selector_the_range_and_a_past_date(clinic):
    opt_out(clinic, "04-01", CAT, BOB, since="2026-03-15")
    project = clinic.project
    assert has_work(project, clinic.request(project, ["recall"]))
    outcomes = clinic.run("recall", first="02-01", as_of=day("02-01"))
    assert outcomes["study"].status == "built"
    assert study(clinic) == WITHOUT_BOB_OR_CAT
    assert "10000" not in (clinic.root / EXTRACT).read_text()
    assert {path.as_uri() for path in clinic.folder("study").glob("*.parquet")} <= {
        uri if uri.startswith("file:") else f"file://{uri}" for uri in clinic.files("study")
    }
    assert clinic.run("recall").keys() == {"recall"}


def test_new_code_in_a_range_does_not_leave_the_person_on_other_dates(clinic):
    opt_out(clinic, "04-01", CAT, BOB)
    clinic.edit(STUDY, "sum(cost)", "sum(cost + 0)")
    clinic.run(first="03-01")
    assert study(clinic) == WITHOUT_BOB_OR_CAT


def test_an_opt_out_that_starts_later_is_not_applied_early(clinic):
    opt_out(clinic, "04-01", BOB, since=date.max - timedelta(1))
    clinic.run()
    assert study(clinic)[1] == (3, 111)


def test_a_refused_product_stays_until_someone_opts_out_and_is_then_withdrawn_until_it_can_be_built(clinic):
    clinic.write("expectations/fct_visits.yml", at_least_zero("cost"))
    clinic.deliver("members/2026-03-03.csv", "card,member_id,email,town", "CARD-DAN,M-DAN,d@example.com,York")
    clinic.deliver("visits/2026-03-03.csv", "visit_id,card,seen,cost", "v9,CARD-DAN,2026-03-03,-5")
    assert clinic.run(expect=1)["study"].status == "blocked"
    assert study(clinic) == WITHOUT_CAT

    opt_out(clinic, "04-01", CAT, BOB)
    assert clinic.run("stg_clinic_visits", expect=1)["study"].status == "withdrawn"
    assert is_withdrawn(clinic)
    assert "is withdrawn" in clinic.call("sql", "select * from published_reporting__research.study", expect=2)

    clinic.call("withdraw", "visits/2026-03-03.csv", "--reason", "wrong")
    clinic.run()
    assert study(clinic) == WITHOUT_BOB_OR_CAT
    assert (clinic.root / EXTRACT).exists()


def test_an_opt_out_is_applied_while_the_people_themselves_are_refused(clinic):
    clinic.deliver("members/2026-03-03.csv", "card,member_id,email,town", ",M-DAN,d@example.com,York")
    outcomes = clinic.run(expect=1)
    assert (outcomes["stg_clinic_members"].status, outcomes["study"].status) == ("refused", "blocked")
    assert study(clinic) == WITHOUT_CAT
    opt_out(clinic, "04-01", CAT, BOB)
    assert clinic.run(expect=1)["dim_allowed"].status == "built"
    assert is_withdrawn(clinic)


def test_a_list_that_cannot_be_read_withdraws_the_product(clinic):
    opt_out(clinic, "04-01", CAT, BOB, since="soon")
    outcome = clinic.run("recall", expect=1)["study"]
    assert "an opt-out may be stuck at dim_allowed, stg_clinic_opt_outs" in outcome.messages[-1]
    assert is_withdrawn(clinic)


def test_a_product_whose_job_is_gone_is_withdrawn_by_the_next_opt_out(clinic):
    (clinic.root / STUDY).unlink()
    clinic.run()
    assert study(clinic) == WITHOUT_CAT
    opt_out(clinic, "04-01", CAT, BOB)
    assert clinic.run("recall", expect=1)["published_reporting__research.study"].status == "withdrawn"
    assert is_withdrawn(clinic)
    clinic.run()


def test_a_missing_allow_list_blocks_the_product(clinic):
    (clinic.root / "jobs/gold/reporting/clinic/dim_allowed.sql").unlink()
    assert clinic.run(expect=1)["study"].status == "withdrawn"
    assert is_withdrawn(clinic)
    outcome = clinic.run(expect=1)["study"]
    assert (outcome.status, outcome.messages) == ("blocked", ("waits for dim_allowed",))
    assert "needs the allow-list dim_allowed" in clinic.call("check", "study", expect=2)


def test_a_policy_that_is_added_later_reaches_a_product_that_was_not_chosen(clinic):
    clinic.write(POLICY, "care: {personal: allowed}\nresearch: {}\n")
    clinic.run()
    assert study(clinic)[1] == (3, 111)
    clinic.write(POLICY, CLINIC[POLICY])
    clinic.run("recall")
    assert study(clinic) == WITHOUT_CAT


def test_another_environment_screens_with_productions_list(clinic):
    clinic.edit(STUDY, "sum(cost)", "sum(cost + 0)")
    assert clinic.run("study", env="dev").keys() == {"study"}
    assert study(clinic, "dev__published_reporting__research.study") == WITHOUT_CAT


def test_an_opt_out_in_production_withdraws_a_product_that_was_left_in_another_environment(clinic):
    theirs = "dev__published_reporting__research.study"
    clinic.edit(STUDY, "sum(cost)", "sum(cost + 0)")
    clinic.run("study", env="dev")
    clinic.run()
    assert study(clinic, theirs) == WITHOUT_CAT
    opt_out(clinic, "04-01", CAT, BOB)
    clinic.run()
    assert not list(clinic.folder(theirs).glob("*.parquet"))
    assert not list(clinic.root.glob("extracts/dev__*/*"))
    clinic.run("study", env="dev")
    assert study(clinic, theirs) == WITHOUT_BOB_OR_CAT


@pytest.mark.parametrize(
    "query",
    [
        "select town as k, sum(cost) as cost from fct_visits group by town",
        "select town as k, max(who) as who, sum(cost) as cost from fct_visits group by town",
        "select visit_id as k, who, sum(cost) over (partition by town) as cost from fct_visits",
        "select a.visit_id || b.visit_id as k, a.who, b.cost from fct_visits a join fct_visits b using (town)",
    ],
)
def test_an_input_whose_rows_mix_people_has_no_key_and_is_refused(clinic, query):
    clinic.write("jobs/gold/reporting/clinic/fct_mixed.sql", f"/* {{description: x, grain: [k]}} */ {query}")
    clinic.write(STUDY, f"/* {{grain: [k], {PRODUCT}}} */ select 1 as k, sum(cost) as cost from fct_mixed")
    assert "fct_mixed carries data that people can opt out of, but has no person key" in clinic.call(
        "check", "study", expect=2
    )


def test_a_run_refuses_an_input_with_no_key(clinic):
    clinic.edit(VISITS, "member_id as who,", "left(member_id, 3) as who,")
    assert "has no person key" in clinic.run(expect=2)["study"].messages[0]


def test_restricted_data_cannot_go_to_a_basis_that_the_policy_does_not_list(clinic):
    clinic.write("jobs/gold/published/reserch/typo.sql", CLINIC[STUDY])
    assert "no policy says what the basis reserch requires" in clinic.run("typo", expect=2)["typo"].messages[0]
    assert not clinic.exists("typo")
