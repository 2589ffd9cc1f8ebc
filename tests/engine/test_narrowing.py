import pytest

from terrace.build.job_code import view_of
from terrace.build.narrowing import find_links
from terrace.warehouse.delta_log import column_field
from terrace.warehouse.state import Step, TableState
from tests.sandbox import day
from tests.shop import DAILY, MONTHLY, SALES, SHOP, STAGING, sell, totals

SAME, MONTH = ((),), ((Step(unit="month"),),)
DATED = TableState(
    fields=tuple(column_field(*each) for each in (("d", "date"), ("other", "date"), ("v", "long"))), date_column="d"
)


@pytest.mark.parametrize(
    ("sql", "links"),
    [
        ("select d, sum(v) v from {a} group by d", {"a": SAME}),
        ("select trunc(d, 'MM') d, sum(v) v from {a} group by 1", {"a": MONTH}),
        ("select cast(date_trunc('month', d) as date) d from {a}", {"a": MONTH}),
        ("select date_sub(trunc(d, 'month'), 1) d from {a}", {"a": ((Step(unit="month"), Step(shift=-1)),)}),
        ("select d, rank() over (partition by d order by v) r from {a}", {"a": SAME}),
        ("select d from {a} union all select d from {b}", {"a": SAME, "b": SAME}),
        ("select a.d, b.v from {a} a left join {b} b on a.d = b.d", {"a": SAME, "b": SAME}),
        ("select a.d, b.other from {a} a join {b} b on a.v = b.v", {"a": SAME}),
        ("select d, sum(v) over (order by d) v from {a}", {}),
        ("select d, lag(v) over (order by d) v from {a}", {}),
        ("select d, rank() over (order by v) r from {a}", {}),
        ("select d, v / (select sum(v) from {a}) v from {a}", {}),
        ("select d from {a} where d = (select max(d) from {a})", {}),
        ("select a.d from {a} a join {a} b on b.d < a.d", {}),
        ("select max(d) d, v from {a} group by v", {}),
        ("select d from {a} order by v limit 3", {}),
        ("select other d from {a}", {}),
        ("select last_day(d) d from {a}", {}),
        ("select d, count(*) n from {a} group by rollup(d)", {}),
        ("select d from {a} a where not exists (select 1 from {b} b where b.v = a.v)", {"a": SAME}),
    ],
)
def test_a_link_is_found_only_where_dates_cannot_leak(spark, tmp_path, sql, links):
    def compute(inputs):
        return spark.sql(sql.format(**{name: view_of(rows) for name, rows in inputs.items()}))

    assert find_links(spark, compute, "d", {"a": DATED, "b": DATED}, tmp_path) == links


@pytest.mark.parametrize(
    "job",
    [
        lambda a: a.where(a.v < a.count()),
        lambda a: a.groupBy("d").pivot("v").count(),
        lambda a: a.dropDuplicates(["v"]),
        lambda a: a.join(a.groupBy("v").count().localCheckpoint(eager=False), "v"),
    ],
)
def test_a_job_that_looks_at_rows_another_way_gets_no_link(spark, tmp_path, job):
    assert find_links(spark, lambda inputs: job(inputs["a"]), "d", {"a": DATED}, tmp_path) == {}


def test_a_new_day_rebuilds_that_day_its_month_and_the_days_that_it_corrects(sandbox, small_files):
    running = """
        /* {description: Running total., grain: [sold_date], date: sold_date} */
        select sold_date, sum(total) over (order by sold_date) as total from fct_daily
    """
    box = sandbox(SHOP | {"jobs/gold/reporting/shop/fct_running.sql": running})
    history = {f"0{month}-0{number}": number for month in (1, 2, 3) for number in (1, 2, 3, 4)}
    sell(box, "03-04", *(f"{day},{day},{amount}" for day, amount in history.items()), "undated,,7")
    box.run()
    before = box.files("fct_daily")
    sell(box, "03-20", "new,03-20,5", "02-02,03-01,20", "undated,,8")
    outcomes = box.run()
    assert outcomes["fct_daily"].dates == "2026-02-02, 2026-03-01, 2026-03-20, rows with no date"
    assert outcomes["fct_monthly"].dates == "2026-02-01, 2026-03-01, rows with no date"
    assert before & box.files("fct_daily")
    del history["02-02"]
    assert totals(box) == history | {"03-01": 21, "03-20": 5, None: 8}
    assert totals(box, "fct_monthly") == {"01-01": 10, "02-01": 8, "03-01": 35, None: 8}
    assert totals(box, "fct_running")["03-04"] == 8 + 10 + 8 + 30


def test_late_data_and_missed_runs_need_no_date(sandbox):
    box = sandbox(SALES | {DAILY: SHOP[DAILY]})
    sell(box, "03-01", "1,03-01,10")
    box.run()
    sell(box, "03-10", "2,03-10,3")
    sell(box, "03-20", "3,03-01,5")
    box.run()
    assert totals(box) == {"03-01": 15, "03-10": 3}


def test_a_result_that_comes_out_the_same_makes_nothing_downstream_stale(sandbox):
    box = sandbox(SHOP)
    sell(box, "03-01", "1,03-01,10", "2,03-01,5")
    box.run()
    sell(box, "03-02", "1,03-01,5", "2,03-01,10")
    assert [outcome.status for outcome in box.run().values()] == ["built", "built", "unchanged", "fresh"]
    assert box.version("fct_daily") == 0


def test_tables_built_at_once_each_keep_their_other_dates(sandbox, small_files):
    copies = {DAILY.replace("daily", name): SHOP[DAILY].replace("fct_daily", f"fct_{name}") for name in "abc"}
    box = sandbox(SALES | copies)
    sell(box, "03-02", "1,03-01,1", "2,03-02,2")
    box.run()
    sell(box, "03-03", "3,03-03,3")
    box.edit(DAILY.replace("daily", "c"), "F.sum", "F.max")
    box.run()
    assert [totals(box, f"fct_{name}") for name in "abc"] == [{"03-01": 1, "03-02": 2, "03-03": 3}] * 3


def test_a_changed_undated_input_reaches_every_date(sandbox):
    box = sandbox(
        SALES
        | {
            "jobs/bronze/raw/tax.yml": "tables: {rates: {files: rates.csv}}",
            "jobs/silver/staging/shop/stg_tax_rates.sql": """
                /* {grain: [name], replaces: all} */ select name, cast(rate as int) as rate from raw_tax_rates
            """,
            "jobs/gold/reporting/shop/fct_daily.sql": """
                /* {description: Taxed., grain: [sold_date], date: sold_date} */
                select sold_date, sum(amount * rate) as total from stg_shop_sales, stg_tax_rates group by 1
            """,
        }
    )
    sell(box, "03-02", "1,03-01,1", "2,03-02,2")
    for rate in (10, 20):
        box.deliver("rates.csv", "name,rate", f"standard,{rate}")
        box.run()
        assert totals(box) == {"03-01": rate, "03-02": 2 * rate}


def test_what_makes_a_table_stale_and_what_does_not(sandbox):
    job = SHOP[DAILY].replace("from terrace", "from jobs._rules import FACTOR\n        from terrace")
    box = sandbox(
        SHOP
        | {
            DAILY: job.replace('F.sum("amount")', '(F.sum("amount") * FACTOR * scale)').replace(
                "sales):", "sales, scale):"
            ),
            MONTHLY: SHOP[MONTHLY].replace("group by", "where sold_date <= :as_of group by"),
            "jobs/_rules.py": "FACTOR = 1\n",
            "conf/terrace.yml": "{locations: {settle_seconds: 0}, settings: {scale: 1, unused: 1}}",
        }
    )
    sell(box, "03-01", "1,03-01,10")
    box.run()

    def stale(**options):
        return {name: each.reasons for name, each in box.forecast(**options).items() if each.status == "stale"}

    box.edit(STAGING, "select id,", "-- A comment.\nSELECT\n  id,")
    box.edit(DAILY, '"""One row per day."""', '"""Reworded."""\n    # A comment.\n')
    box.edit("jobs/_rules.py", "FACTOR = 1", "FACTOR = (1)  # A comment.")
    box.edit("conf/terrace.yml", "unused: 1", "unused: 2")
    assert stale() == {"fct_daily": ("its labels changed",)}
    assert box.run()["fct_daily"].status == "relabelled"
    assert stale(as_of=day("02-01")) == {"fct_monthly": ("as_of changed",)}
    box.edit("jobs/_rules.py", "(1)", "(2)")
    box.edit("conf/terrace.yml", "scale: 1", "scale: 3")
    assert stale() == {"fct_daily": ("its code changed", "the setting scale changed")}
    box.run()
    assert totals(box, "fct_monthly") == {"03-01": 60}
    box.edit("jobs/bronze/raw/shop.yml", "    files", "    date_order: dmy\n    files")
    assert stale() == {"stg_shop_sales": ("its source's declaration changed",)}


def test_a_change_of_columns_rebuilds_the_whole_table_even_in_a_range(sandbox, spark):
    box = sandbox(SALES | {DAILY: SHOP[DAILY]})
    sell(box, "03-02", "1,03-01,1", "2,03-02,2")
    box.run()
    extra = """F.expr("named_struct('at', timestamp_ntz'2026-01-01 10:00', 'tags', map('a', array(1.5))) as x")"""
    box.edit(DAILY, '.alias("total")', f'.cast("decimal(9,2)").alias("total"), {extra}')
    box.run(first="03-02")
    rows = spark.read.format("delta").load(str(box.folder("fct_daily"))).orderBy("sold_date")
    assert [tuple(row) for row in rows.selectExpr("string(total)", "hour(x.at)").collect()] == [
        ("1.00", 10),
        ("2.00", 10),
    ]
    assert totals(box, version=0) == {"03-01": 1, "03-02": 2}
