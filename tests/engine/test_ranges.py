from terrace.plan.forecast import has_work
from tests.shop import DAILY, SALES, SHOP, at_least_zero, sell, totals


def deliver_days(box, *numbers):
    for number in numbers:
        sell(box, f"03-0{number}", f"{number},03-0{number},{number}")


def test_a_range_is_inclusive_and_leaves_the_rest_stale(sandbox):
    box = sandbox(SHOP)
    deliver_days(box, 1, 2, 3, 4)
    box.run(first="03-02", last="03-03")
    assert (totals(box), totals(box, "fct_monthly")) == ({"03-02": 2, "03-03": 3}, {"03-01": 5})
    assert len(box.rows("shop_sales")) == 4
    assert not has_work(box.project, box.request(box.project, (), first="03-03"))
    assert box.forecast()["stg_shop_sales"].reasons == ("2 deliveries to take in",)
    box.run()
    assert totals(box, "fct_monthly") == {"03-01": 10}


def test_a_range_builds_the_dates_that_its_deliveries_touch_one_stage_at_a_time(sandbox):
    box = sandbox(SALES | {DAILY: SHOP[DAILY]})
    deliver_days(box, 1)
    box.run()
    sell(box, "03-05", "1,03-02,10")
    sell(box, "03-09", "8,03-05,8", "9,03-09,9")
    for stage in ("bronze", "silver", "gold"):
        box.run(stage, first="03-05")
    assert totals(box) == {"03-02": 10, "03-05": 8}
    box.run()
    assert totals(box) == {"03-02": 10, "03-05": 8, "03-09": 9}


def test_rerunning_an_old_date_never_brings_back_a_corrected_value(sandbox):
    box = sandbox(SALES | {DAILY: SHOP[DAILY]})
    sell(box, "03-01", "1,03-01,10", "2,03-01,1")
    sell(box, "03-02", "1,03-02,20")
    for force in (False, True):
        box.run(first="03-01", force=force)
        assert totals(box)["03-01"] == 1


def test_new_code_reaches_only_the_range_and_the_rest_follows_on_a_plain_run(sandbox):
    box = sandbox(SHOP)
    deliver_days(box, 1, 2, 3)
    box.run()
    box.edit(DAILY, 'F.sum("amount")', '(F.sum("amount") * 10)')
    box.run(first="03-02")
    assert (totals(box), totals(box, "fct_monthly")) == ({"03-01": 1, "03-02": 20, "03-03": 3}, {"03-01": 24})
    assert "an earlier range left all dates but 2026-03-02" in box.forecast()["fct_daily"].reasons
    forced = box.run("fct_daily", first="03-02", force=True)["fct_daily"]
    assert (forced.status, forced.dates) == ("unchanged", "2026-03-02")
    box.run()
    assert totals(box, "fct_monthly") == {"03-01": 60}


def test_one_failing_date_fails_the_range_and_stays_stale(sandbox):
    box = sandbox(SALES | {DAILY: SHOP[DAILY], "expectations/fct_daily.yml": at_least_zero("total")})
    deliver_days(box, 1, 3)
    sell(box, "03-02", "2,03-02,-2")
    assert box.run(first="03-01", last="03-03", expect=1)["fct_daily"].status == "refused"
    box.run(first="03-01")
    assert totals(box) == {"03-01": 1}
    assert box.forecast(first="03-02")["fct_daily"].status == "stale"
