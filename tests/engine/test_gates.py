import pytest

from terrace.errors import ProjectError
from terrace.run.waive import waive
from tests.shop import DAILY, MONTHLY, SALES, SHOP, STAGING, at_least_zero, sell, totals

SUITE = "expectations/fct_daily.yml"


def test_refused_data_is_never_readable_and_stays_refused_until_corrected(sandbox):
    box = sandbox(SHOP | {SUITE: at_least_zero("total")})
    sell(box, "03-01", "1,03-01,10")
    box.run()
    sell(box, "03-02", "2,03-01,-15")
    first, second = box.run(expect=1), box.run(expect=1)
    for outcomes in (first, second):
        assert "expect_column_values_to_be_between(total): 1 of 1" in outcomes["fct_daily"].messages[0]
        assert outcomes["fct_monthly"].status == "blocked"
    assert second["fct_daily"].seconds == 0
    assert box.run("fct_monthly", expect=1)["fct_monthly"].status == "blocked"
    assert (box.version("fct_daily"), box.version("fct_monthly"), totals(box)) == (0, 0, {"03-01": 10})
    assert len(list(box.folder("fct_daily").rglob("*.parquet"))) == 1
    assert "refused" in box.root.joinpath(first["fct_daily"].docs_page).read_text()
    assert box.rows("validations", "table_name, unexpected_count", "not success") == [("fct_daily", 1)]
    sell(box, "03-03", "2,03-01,15")
    box.run()
    assert totals(box, "fct_monthly") == {"03-01": 25}


def test_a_second_run_makes_no_new_version(sandbox):
    box = sandbox(SHOP)
    assert {outcome.status for outcome in box.run().values()} == {"waiting"}
    sell(box, "03-01", "1,03-01,10")
    box.run()
    before = box.versions()
    assert {outcome.status for outcome in box.run().values()} == {"fresh"}
    assert box.versions() == before


def test_a_changed_suite_revalidates_without_rewriting_and_a_warning_passes(sandbox):
    box = sandbox(SALES)
    sell(box, "03-01", "1,03-01,-1")
    box.run()
    box.write("expectations/stg_shop_sales.yml", at_least_zero("amount"))
    assert box.forecast()["stg_shop_sales"].reasons == ("its checks changed",)
    box.run(expect=1)
    box.write("expectations/stg_shop_sales.yml", at_least_zero("amount", severity="warning"))
    outcome = box.run()["stg_shop_sales"]
    assert (outcome.status, box.version("stg_shop_sales")) == ("revalidated", 0)
    assert outcome.messages[0].startswith("warning: expect_column_values_to_be_between(amount)")


def test_a_malformed_check_blames_itself_and_nothing_is_committed(sandbox):
    suite = """
        expectations:
          - {type: expect_column_values_to_not_be_null, kwargs: {column: total}}
          - type: expect_column_values_to_not_be_null
            kwargs: {column: total, row_condition: "col(((", condition_parser: great_expectations}
    """
    box = sandbox(SHOP | {SUITE: suite})
    sell(box, "03-01", "1,03-01,10")
    with pytest.raises(ProjectError, match=r"fct_daily.yml:3 \(check 2\)"):
        box.run()
    assert not box.exists("stg_shop_sales")


def test_a_narrow_run_gets_the_verdict_of_the_whole_table(sandbox, small_files):
    suite = """
        expectations:
          - {type: expect_column_sum_to_be_between, kwargs: {column: total, max_value: 40}}
          - {type: expect_column_values_to_be_unique, kwargs: {column: total}}
    """
    box = sandbox(SALES | {DAILY: SHOP[DAILY], SUITE: suite})
    sell(box, "03-01", *(f"{n},03-0{n},{n}" for n in range(1, 9)))
    box.run()
    sell(box, "03-09", "9,03-09,8")
    narrow, whole = box.run(expect=1)["fct_daily"], box.run(expect=1, force=True)["fct_daily"]
    assert (narrow.dates, len(narrow.messages)) == ("2026-03-09", 2)
    assert narrow.messages == whole.messages


def test_a_waiver_holds_for_its_data_only_and_never_for_a_promise(sandbox):
    box = sandbox(SALES | {"expectations/stg_shop_sales.yml": at_least_zero("amount")})
    sell(box, "03-01", "1,03-01,-1")
    box.run(expect=1)
    waive(box.project, "stg_shop_sales", "expect_column_values_to_be_between", "a real refund", "ops")
    sell(box, "03-02", "2,03-02,1")
    assert box.run()["stg_shop_sales"].messages[0].startswith("waived: ")
    assert box.rows("waivers", "reason, who") == [("a real refund", "ops")]
    sell(box, "03-03", "3,03-03,-1", "4,03-03,x")
    assert len(box.run(expect=1)["stg_shop_sales"].messages) == 2
    with pytest.raises(ProjectError, match="cannot be waived"):
        waive(box.project, "stg_shop_sales", None, "please", "ops")


def test_a_bad_release_is_undone_by_reverting_it(sandbox):
    box = sandbox(SHOP)
    sell(box, "03-01", "1,03-01,10")
    box.run()
    for old, new, total in (("as int)", "as int) * 100", 1000), ("as int) * 100", "as int)", 10)):
        box.edit(STAGING, old, new)
        box.run()
        assert totals(box, "fct_monthly") == {"03-01": total}


def test_a_broken_job_is_named_with_its_line_and_stops_only_what_reads_it(sandbox):
    box = sandbox(SHOP)
    sell(box, "03-01", "1,03-01,10", "2,03-02,0")
    for file, old, new, message in [
        (DAILY, "return ", "return 1 / 0 and ", f"{DAILY}:9: the job raised ZeroDivisionError"),
        (DAILY, '"amount"', '"amont"', f"{DAILY}:9: [UNRESOLVED_COLUMN"),
        (DAILY, 'grain=["sold_date"]', 'grain=["sold"]', f"{DAILY}:6: `grain` names sold"),
        (MONTHLY, "sum(total)", "sum(totl)", f"{MONTHLY}:6: [UNRESOLVED_COLUMN"),
        (MONTHLY, "sum(total)", "sum(1 / total)", "[DIVIDE_BY_ZERO]"),
        (MONTHLY, "sum(total)", "null", "the column total is of type void"),
    ]:
        box.edit(file, old, new)
        outcomes = box.run(expect=2)
        (failed,) = [outcome for outcome in outcomes.values() if outcome.status == "failed"]
        assert message in failed.messages[0]
        assert box.exists("stg_shop_sales")
        box.write(file, SHOP[file])
