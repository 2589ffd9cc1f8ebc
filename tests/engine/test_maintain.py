import os
import time

import pytest
from deltalake import DeltaTable

from terrace.run.maintain import maintain
from tests.sandbox import day
from tests.shop import DAILY, SALES, SHOP, SOURCE, at_least_zero, sell, totals


def is_fresh(box):
    return {each.status for each in box.forecast().values()} == {"fresh"}


def test_compaction_and_vacuum_keep_every_row_and_make_nothing_stale(sandbox, spark, small_files):
    box = sandbox(SALES | {DAILY: SHOP[DAILY], "expectations/stg_shop_sales.yml": at_least_zero("amount")})
    for number in range(9):
        sell(box, "03-01", f"{number},03-0{number + 1},1", name=f"{number}.csv")
    box.run()
    stray = box.write("warehouse/reporting/fct_daily/left-by-a-crash.parquet", b"x")
    os.utime(stray, (time.time() - 30 * 86400,) * 2)
    before = {table: box.rows(table) for table in ("shop_sales", "stg_shop_sales", "fct_daily")}
    maintain(box.project)
    assert [len(box.files(table)) for table in before] == [1, 1, 1]
    assert {table: box.rows(table) for table in before} == before
    assert box.rows("fct_daily", version=0) == before["fct_daily"]
    assert not stray.exists()
    assert is_fresh(box)
    assert maintain(box.project) == ["Nothing needed doing."]
    sell(box, "03-02", "0,03-01,5")
    box.run()
    assert spark.read.format("delta").load(str(box.folder("stg_shop_sales"))).groupBy().sum().first()[0] == 13
    assert DeltaTable(box.folder("runs")).to_pyarrow_table().num_rows == 6


@pytest.mark.parametrize(
    ("trim", "in_raw", "in_gold"),
    [(False, ["2", "3"], {"03-02": 2, "03-20": 3}), (True, ["3"], {"03-20": 3})],
)
def test_retention_takes_a_delivery_in_use_only_if_derived_tables_are_trimmed_too(sandbox, trim, in_raw, in_gold):
    source = SALES[SOURCE].rstrip() + f"\n            retention: {{days: 10, trim_derived: {trim}}}\n"
    box = sandbox(SALES | {SOURCE: source, DAILY: SHOP[DAILY]})
    sell(box, "03-01", "a,03-01,1")
    sell(box, "03-02", "b,03-02,2")
    sell(box, "03-20", "a,03-20,3")
    box.run()
    maintain(box.project, day("03-21"))
    assert is_fresh(box)
    assert [amount for (amount,) in box.rows("shop_sales", "amount")] == in_raw
    assert totals(box) == in_gold
    sell(box, "03-21", "a,03-20,3")
    assert box.run()["stg_shop_sales"].messages[0].startswith(f"{len(in_raw) + 1} raw = {len(in_raw)} kept + 1 super")
