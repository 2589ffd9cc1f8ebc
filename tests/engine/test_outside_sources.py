"""Sources that are tables, or that a function fetches."""

import json

import pytest

from tests.shop import SHOP, SOURCE, STAGING, at_least_zero, totals

PLAIN_STAGING = SHOP[STAGING].replace("duplicates: latest_arrival", "")
SNAPSHOT = {"jobs/silver/snapshots/shop/snap_sales.sql": "/* grain: [id] */ select id, amount from stg_shop_sales"}


def shop(sandbox, **origin):
    return sandbox(SHOP | {SOURCE: json.dumps({"tables": {"sales": origin}}), STAGING: PLAIN_STAGING})


def statuses(box):
    return {outcome.status for outcome in box.run().values()}


def test_a_delta_table_is_read_in_place_and_its_version_decides_what_is_stale(sandbox, spark, tmp_path):
    theirs = f"delta.`{tmp_path}/theirs`"
    features = "'delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name'"
    rows = "values (1, date'2026-03-01', 10), (2, date'2026-03-01', 5), (3, date'2026-03-02', 1) t(Id, Sold, `AMOUNT`)"
    spark.sql(
        f"create table {theirs} using delta tblproperties ({features}) as select /*+ coalesce(1) */ * from {rows}"
    )
    box = shop(sandbox, delta="../theirs")
    box.write(*next(iter(SNAPSHOT.items())))
    box.write(
        "expectations/raw_shop_sales.yml",
        "expectations: [{type: expect_column_values_to_not_be_null, kwargs: {column: id}}]",
    )
    box.run()
    assert totals(box) == {"03-01": 15, "03-02": 1}
    assert not list(box.folder("shop_sales").glob("*/*.parquet"))
    assert {each.status for each in box.forecast().values()} == {"fresh"}

    spark.sql(f"delete from {theirs} where id = 2")
    assert box.forecast()["raw_shop_sales"].reasons == ("../theirs has a new version",)
    assert box.run()["fct_daily"].dates == "2026-03-01"
    assert totals(box) == {"03-01": 10, "03-02": 1}
    assert box.rows("snap_sales", "id, valid_to_at is null") == [("1", True), ("2", False), ("3", True)]

    spark.sql(f"insert into {theirs} values (null, date'2026-03-02', 7)")
    assert box.run(expect=1)["raw_shop_sales"].status == "refused"
    box.run(force=True, expect=1)
    assert totals(box) == {"03-01": 10, "03-02": 1}
    assert "is read in place" in box.call("withdraw", "../theirs", "--reason", "x", expect=2)


def test_a_catalog_table_is_read_in_place_if_it_has_versions_and_else_copied(sandbox, spark, tmp_path):
    rows = "as select 1 as id, date'2026-03-01' as sold, 4 as amount"
    try:
        spark.sql(f"create table their_sales using parquet location '{tmp_path}/plain' {rows}")
        box = shop(sandbox, table="default.their_sales")
        assert "Add `copied: true`" in box.run(expect=2)["raw_shop_sales"].messages[0]
        spark.sql("drop table their_sales")
        spark.sql(f"create table their_sales using delta location '{tmp_path}/versioned' {rows}")
        box.run()
        assert (totals(box), statuses(box)) == ({"03-01": 4}, {"fresh"})
        spark.sql("drop table their_sales")
        spark.sql(f"create table their_sales using parquet location '{tmp_path}/plain'")
        spark.sql("insert into their_sales values (2, date'2026-03-01', 5)")
        box = shop(sandbox, table="default.their_sales", copied=True)
        box.run()
        assert (totals(box), statuses(box)) == ({"03-01": 9}, {"fresh"})
    finally:
        spark.sql("drop table if exists their_sales")


@pytest.fixture
def database(spark, tmp_path):
    """Derby, which is in Spark. The slow tests use PostgreSQL."""
    spark._jvm.System.setProperty("derby.stream.error.file", str(tmp_path / "derby.log"))
    url = f"jdbc:derby:memory:{tmp_path.name}"
    connection = spark._jvm.java.sql.DriverManager.getConnection(f"{url};create=true")
    execute = connection.createStatement().execute
    execute("create table sales (id int, sold date, amount int, changed timestamp)")
    execute("insert into sales values (1, '2026-03-01', 10, '2026-03-01 06:00:00')")
    execute("insert into sales values (2, '2026-03-02', 5, '2026-03-02 12:00:00')")
    yield {"url": url, "table": "sales"}, execute
    connection.close()


def test_a_whole_jdbc_table_lands_when_its_rows_change(sandbox, database):
    jdbc, execute = database
    box = shop(sandbox, jdbc=jdbc)
    box.run()
    assert statuses(box) == {"fresh"}
    execute("delete from sales where id = 1")
    box.run()
    assert totals(box) == {"03-02": 5}
    assert box.rows("shop_sales", "count(*)") == [(3,)]


def test_a_cursor_takes_ties_and_late_commits_and_nothing_twice(sandbox, database):
    jdbc, execute = database
    box = shop(sandbox, jdbc=jdbc | {"cursor": "CHANGED"})
    box.run()
    assert statuses(box) == {"fresh"}
    execute("insert into sales values (3, '2026-03-02', 1, '2026-03-02 12:00:00')")
    execute("insert into sales values (4, '2026-03-02', 100, '2026-03-02 11:30:00')")
    execute("update sales set amount = 6 where id = 2")
    box.run()
    assert (totals(box), statuses(box)) == ({"03-01": 10, "03-02": 107}, {"fresh"})
    assert box.rows("shop_sales", '"ID"', "_load = 2") == [("2",), ("3",), ("4",)]

    box.edit(SOURCE, "CHANGED", "CHANGE")
    assert "Did you mean CHANGED?" in box.run(expect=2)["raw_shop_sales"].messages[0]


def test_fetched_files_land_only_when_the_function_ends_well(sandbox, monkeypatch):
    box = shop(sandbox, files="shop/{date}/*.csv", fetch="jobs._feeds.download")
    box.write("expectations/fct_daily.yml", at_least_zero("total"))
    code = """
        from terrace import reveal


        def download(folder, loaded):
            (folder / "shop/2026-03-01").mkdir(parents=True)
            (folder / "shop/2026-03-01/a.csv").write_text("id,sold,amount\\n1,2026-03-01,10\\n")
            if reveal("${SHOP_TOKEN}") != "fe1d2c" and not loaded:
                raise OSError(f"the server refused {reveal('${SHOP_TOKEN}')}")
    """
    box.write("jobs/_feeds.py", code)
    monkeypatch.setenv("SHOP_TOKEN", "a wrong token")
    assert "download raised OSError: the server refused ***." in box.run(expect=3)["raw_shop_sales"].messages[0]
    assert not (box.root / "landing").exists()
    monkeypatch.setenv("SHOP_TOKEN", "fe1d2c")
    box.run()
    assert (totals(box), statuses(box)) == ({"03-01": 10}, {"fresh"})
