import gzip
import threading
import time
import zipfile

import pytest
from deltalake import DeltaTable, write_deltalake

from terrace.errors import ProjectError
from terrace.run.withdraw import withdraw
from terrace.spark.catalog import register, relations
from tests.sandbox import day
from tests.shop import SALES, SOURCE, sell

RAW, LAKE = "raw_shop_sales", "shop_sales"
MANIFEST = """
    tables:
      sales:
        files: shop/{date}/*.csv
        control: {file: "{stem}.control.csv", count: rows, totals: {total: amount}}
"""


@pytest.fixture
def view(spark):
    def read(box, sql):
        for database in ("raw", "data_lake"):
            spark.sql(f"drop database if exists {database} cascade")
        register(spark, (each for each in relations(box.project) if each.database in ("raw", "data_lake")))
        return spark.sql(sql)

    return read


def test_names_and_text_survive_in_the_lake_and_the_view_names_them_plainly(sandbox, view):
    box = sandbox({SOURCE: SALES[SOURCE]}, name="a café [1] 100%")
    box.deliver("shop/2026-03-01/a.csv", 'Order ID,"Prix (€), net",,id,ID,id,_file,a.b`c', "007,NA, x ,1,2,3,f,g")
    box.run()
    lake = view(box, "select * from data_lake.shop_sales")
    assert lake.columns[:8] == ["Order ID", "Prix (€), net", " (1)", "id", "ID (2)", "id (3)", "_file (2)", "a.b`c"]
    row = view(box, f"select * from raw.{RAW}").collect()[0].asDict()
    assert dict(list(row.items())[:8]) == {
        "order_id": "007", "prix_net": "NA", "column_3": " x ", "id": "1", "id_2": "2", "id_3": "3", "file": "f",
        "a_b_c": "g",
    }  # fmt: skip
    assert (row["_file"], row["_row"], row["_delivery_date"]) == ("shop/2026-03-01/a.csv", 1, day("03-01"))
    with pytest.raises(Exception, match="APPEND_ONLY"):
        view(box, "delete from data_lake.shop_sales")


def test_reordered_and_respelled_columns_reach_one_view_column_and_new_ones_are_reported(sandbox, view):
    box = sandbox({SOURCE: SALES[SOURCE]})
    box.deliver("shop/2026-03-01/a.csv", "id,Unit Qty", "1,50")
    box.deliver("shop/2026-03-01/b.csv", "Unit Qty,id", "60,2")
    assert box.run()[RAW].messages == ()
    box.deliver("shop/2026-03-02/a.csv", "ID,note,unit_qty", "3,new,70")
    box.deliver("shop/2026-03-03/a.csv", "ID,id,UnitQty", "9,4,80")
    assert "brings 1 new column: note" in box.run()[RAW].messages[0]
    rows = view(box, f"select unit_qty, id, id_2, note from raw.{RAW} order by 1").collect()
    assert [tuple(row) for row in rows] == [
        ("50", "1", None, None), ("60", "2", None, None), ("70", "3", None, "new"), ("80", "9", "4", None),
    ]  # fmt: skip


def test_a_file_loads_once_and_a_changed_one_is_a_new_arrival(sandbox):
    box = sandbox({SOURCE: SALES[SOURCE]})
    for amount, version in (("10", 0), ("10", 0), ("11", 1), ("10", 2)):
        sell(box, "03-01", f"1,03-01,{amount}")
        box.run()
        assert box.version(LAKE) == version
    assert box.rows(LAKE, "_load, amount") == [(1, "10"), (2, "11"), (3, "10")]
    assert DeltaTable(box.folder(LAKE)).metadata().partition_columns == ["_delivery_date"]


def test_each_pattern_has_its_own_options_and_packed_files_are_read(sandbox):
    source = """
        tables:
          sales:
            files:
              - a/*.gz
              - b/*.zip
              - {pattern: c/*.csv, columns: [id, name], encoding: cp1252}
    """
    box = sandbox({SOURCE: source})
    box.write("landing/a/x.csv.gz", gzip.compress(b"id,name\n1,one\n"))
    with zipfile.ZipFile(box.write("landing/b/x.zip", b""), "w") as archive:
        archive.writestr("p.csv", "id,name\n2,two\n")
        archive.writestr("q.csv", "name,id\nthree,3\n")
    box.write("landing/c/x.csv", "4,café\n".encode("cp1252"))
    box.run()
    assert box.rows(LAKE, "id, name, _member, _row") == [
        ("1", "one", None, 1), ("2", "two", "p.csv", 1), ("3", "three", "q.csv", 1), ("4", "café", None, 1),
    ]  # fmt: skip


def test_a_file_still_being_written_is_not_loaded_in_part(sandbox):
    box = sandbox({SOURCE: SALES[SOURCE]})
    box.deliver("shop/2026-03-01/.a.csv", "id", "hidden")
    with box.deliver("shop/2026-03-01/a.csv", "id", "1").open("a") as stream:
        assert "still being written" in box.run()[RAW].messages[0]
        stream.write("2\n")
    box.run()
    assert box.rows(LAKE, "id") == [("1",), ("2",)]


def test_a_file_that_grows_between_closes_is_not_loaded_in_part(sandbox):
    box = sandbox({SOURCE: SALES[SOURCE], "conf/terrace.yml": "{}"})
    file, done = box.deliver("shop/2026-03-01/a.csv", "id"), threading.Event()

    def append():
        while not done.wait(0.05):
            with file.open("a") as stream:
                stream.write(f"{time.time()}\n")

    threading.Thread(target=append).start()
    try:
        assert box.run()[RAW].status == "waiting"
    finally:
        done.set()


def test_an_undecodable_file_is_held_until_the_encoding_is_set(sandbox):
    box = sandbox({SOURCE: SALES[SOURCE]})
    box.deliver("shop/2026-03-01/a.csv", "name", "tea")
    box.write("landing/shop/2026-03-02/a.csv", "name\ncafé\n".encode("cp1252"))
    for _ in "ab":
        message = box.run(expect=1)[RAW].messages[0]
        assert "shop/2026-03-02/a.csv" in message
        assert "`encoding`" in message
    box.write(SOURCE, SALES[SOURCE].rstrip() + "\n            encoding: cp1252\n")
    box.run()
    assert box.rows(LAKE, "name, _load") == [("café", 1), ("tea", 1)]


def test_a_delivery_that_disagrees_with_its_manifest_is_held_until_it_is_sent_whole(sandbox):
    box = sandbox(SALES | {SOURCE: MANIFEST})
    sell(box, "03-01", "1,03-01,10")
    assert "control.csv is missing" in box.run(expect=1)[RAW].messages[0]
    box.deliver("shop/2026-03-01/sales.control.csv", "rows,total", "1,10.00")
    sell(box, "03-02", "2,03-02,1000")
    box.deliver("shop/2026-03-02/sales.control.csv", "rows,total", '2,"1,007"')
    message = box.run(expect=1)[RAW].messages[0]
    assert "rows is 1, but sales.control.csv says 2; total is 1000, but sales.control.csv says 1007" in message
    assert box.rows("stg_shop_sales", "id") == [("1",)]
    sell(box, "03-02", "2,03-02,1000", "3,03-02,7")
    (box.root / "landing/shop/2026-03-01/sales.control.csv").unlink()
    box.run()
    assert box.rows("row_counts", "raw, kept, superseded, rejected, held") == [(2, 1, 0, 0, 1), (4, 3, 0, 0, 1)]


def test_a_raw_suite_holds_only_the_delivery_that_breaks_it(sandbox):
    suite = "expectations: [{type: expect_column_values_to_not_be_null, kwargs: {column: sold}}]"
    box = sandbox(SALES | {f"expectations/{RAW}.yml": suite})
    sell(box, "03-01", "1,03-01,10")
    sell(box, "03-02", "2,03-02,1", "3,,1")
    message = box.run(expect=1)[RAW].messages[0]
    assert "expect_column_values_to_not_be_null(sold): 1 of 2 rows" in message
    assert "shop/2026-03-02/sales.csv row 2" in message
    assert box.rows("stg_shop_sales", "id") == [("1",)]


def test_a_missing_delivery_is_noticed(sandbox):
    box = sandbox({SOURCE: SALES[SOURCE].rstrip() + "\n            freshness: {days: 1}\n"})
    sell(box, "03-01", "1,03-01,10")
    box.run(as_of=day("03-02"))
    assert "dated 2026-03-01, 2 days before" in box.run(as_of=day("03-03"), expect=1)[RAW].messages[0]


def test_a_withdrawn_delivery_leaves_staging_stays_in_raw_and_can_come_back(sandbox):
    box = sandbox(SALES)
    sell(box, "03-01", "1,03-01,10")
    sell(box, "03-02", "1,03-01,99")
    box.run()
    with pytest.raises(ProjectError, match="2 deliveries are named"):
        withdraw(box.project, "sales.csv", "test data", "ops", None)
    for undo, amount in ((False, 10), (True, 99)):
        withdraw(box.project, "2026-03-02/sales.csv", "test data", "ops", None, undo)
        box.run()
        assert box.rows("stg_shop_sales", "amount") == [(amount,)]
    assert len(box.rows(LAKE)) == 2
    assert box.rows("deliveries", "event, reason, who", "who is not null") == [
        ("restored", "test data", "ops"), ("withdrawn", "test data", "ops"),
    ]  # fmt: skip


def test_a_lake_that_another_tool_changed_is_refused_and_not_loaded_again(sandbox):
    box = sandbox({SOURCE: SALES[SOURCE]})
    sell(box, "03-01", "1,03-01,10")
    box.run()
    (box.folder(LAKE) / "_terrace/state.json").unlink()
    assert "no longer matches its ledger" in box.run(expect=2)[RAW].messages[0]
    assert len(box.rows(LAKE)) == 1


def test_a_table_that_another_tool_changed_is_rebuilt(sandbox):
    box = sandbox(SALES)
    sell(box, "03-01", "1,03-01,10")
    box.run()
    folder = box.folder("stg_shop_sales")
    write_deltalake(folder, DeltaTable(folder).to_pyarrow_table(), mode="append")
    box.run()
    assert box.rows("stg_shop_sales", "id") == [("1",)]


def test_many_loads_stay_readable_across_checkpoints(sandbox, view):
    box = sandbox({SOURCE: SALES[SOURCE]})
    for number in range(1, 13):
        box.deliver(f"shop/2026-03-{number:02}/a.csv", f"id,extra {number}", f"{number},x")
        box.run()
    assert any(box.folder(LAKE).glob("_delta_log/*.checkpoint.parquet"))
    found = view(
        box, f"select sum(cast(id as int)), count(extra_12) from raw.{RAW} where _delivery_date > '2026-03-01'"
    )
    assert tuple(found.collect()[0]) == (sum(range(2, 13)), 1)
