"""Changing a job: show, compile, another environment, diff, lineage and retiring."""

import json
import subprocess

import pytest

from tests.shop import DAILY, MONTHLY, SHOP, SOURCE, STAGING, sell, totals

BULLETIN = "jobs/gold/published/open/bulletin.sql"
PROJECT = SHOP | {
    BULLETIN: """
        /* {grain: month, owner: Sales, consumer: The board} */
        select month, total * 2 as doubled from fct_monthly
    """,
    "conf/exposures.yml": "wall_chart: {owner: Shops, reads: {reporting.fct_daily: [total]}}",
}


@pytest.fixture
def box(sandbox):
    box = sandbox(PROJECT)
    sell(box, "03-01", "1,03-01,10", "2,03-01,5", "3,03-02,7")
    return box


@pytest.fixture
def built(box):
    box.run()
    return box


def rows(box, *arguments):
    return json.loads(box.call(*arguments, "--format", "json"))


def listed(box, *arguments):
    return [row["table"].partition(".")[2] for row in rows(box, "ls", *arguments)]


def production_files(box):
    """Apart from the record of who read raw."""
    found = (path for path in (box.root / "warehouse").rglob("*") if path.is_file())
    found = (path for path in found if not path.match("audit/reads/_spool/*"))
    return {path: path.stat().st_mtime_ns for path in found if "dev" not in str(path.relative_to(box.root))}


def test_a_change_in_dev_shows_in_diff_and_leaves_prod_as_it_was(built):
    box, before = built, production_files(built)
    assert listed(box, "state:modified+") == []
    box.edit(STAGING, "cast(amount as int) as amount", "least(cast(amount as int), 8) as amount, 'EUR' as currency")
    box.edit(STAGING, "select id,", "select replace(id, '3', '4') as id,")
    box.call("run", "state:modified+", "--env", "dev")
    assert totals(box, "dev__reporting.fct_daily") == {"03-01": 13, "03-02": 7}

    found = rows(box, "diff", "stg_shop_sales", "--env", "dev")
    assert found["columns"] == {"currency": "is added, as string"}
    assert found["rows"] == {"added": 1, "removed": 1, "changed": 1, "same": 1}
    assert found["values"] == {"amount": 1}
    assert [(each["kind"], each["key"]["id"]) for each in found["examples"]] == [
        ("added", "4"),
        ("removed", "3"),
        ("changed", "1"),
    ]
    assert (found["examples"][2]["before"], found["examples"][2]["after"]) == ({"amount": "10"}, {"amount": "8"})
    assert "doubled=44  doubled=40" in box.call("diff", "bulletin", "--env", "dev")
    assert production_files(box) == before


def test_dev_reads_unchanged_inputs_from_prod_and_copies_none(built):
    built.edit(MONTHLY, "sum(total)", "max(total)")
    built.call("run", "state:modified", "--env", "dev")
    assert totals(built, "dev__reporting.fct_monthly") == {"03-01": 15}
    assert sorted(path.name for path in (built.root / "warehouse").glob("dev__[!a]*/*")) == ["fct_monthly"]

    sell(built, "03-03", "4,03-03,20")
    built.run("+fct_daily")
    built.run("fct_monthly", env="dev")
    assert totals(built, "dev__reporting.fct_monthly") == {"03-01": 20}

    built.edit(STAGING, "as int)", "as bigint)")
    assert built.run("fct_monthly", env="dev")["fct_monthly"].status == "waiting"


@pytest.mark.parametrize(
    "statement", ["delete from reporting.fct_daily", "with x as (select 1) insert into a.b select 1", "drop table a.b"]
)
def test_sql_in_dev_cannot_write(box, statement):
    assert "only reads" in box.call("sql", statement, "--env", "dev", expect=2)


def test_a_new_source_is_tried_in_dev_without_touching_the_lake(built):
    before = production_files(built)
    built.write("jobs/bronze/raw/tills.yml", "tables: {rows: {files: tills/*.csv}}")
    built.write("jobs/silver/staging/shop/stg_tills_rows.sql", "/* grain: till */ select till from raw_tills_rows")
    built.deliver("tills/a.csv", "till", "7")
    sell(built, "03-03", "4,03-03,20")
    built.call("run", "state:modified+", "--env", "dev")
    assert built.rows("dev__staging.stg_tills_rows") == [("7",)]
    assert production_files(built) == before


def test_modified_compares_with_a_git_commit_and_ignores_comments(box):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "jobs", "conf"], [*identity, "commit", "-m", "First"]):
        subprocess.run(["git", *command], cwd=box.root, check=True, capture_output=True)
    box.edit(STAGING, "from raw", "-- A comment.\nfrom raw")
    box.edit(MONTHLY, "sum(total)", "max(total)")
    assert listed(box, "state:modified+", "--state", "HEAD") == ["fct_monthly", "bulletin"]
    box.edit(SOURCE, "    files", "    delimiter: ';'\n    files")
    assert listed(box, "state:modified", "--state", "HEAD") == ["raw_shop_sales", "fct_monthly"]
    assert "git cannot read nowhere" in box.call("ls", "state:modified", "--state", "nowhere", expect=2)


def test_an_exposure_selects_what_it_is_built_from(box):
    assert listed(box, "+exposure:wall_chart") == ["raw_shop_sales", "stg_shop_sales", "fct_daily"]
    assert "Did you mean wall_chart?" in box.call("ls", "exposure:wall_chrt", expect=2)


def test_an_exposure_that_names_no_column_of_a_fresh_table_fails_the_run(built):
    built.edit("conf/exposures.yml", "total", "totl")
    assert "reads totl, which fct_daily does not have. Did you mean total?" in built.call("run", expect=2)


def test_show_uses_the_code_as_it_is_now_and_writes_nothing(box):
    assert "`terrace run raw_shop_sales` loads" in box.call("show", "bulletin", expect=2)
    box.run(SOURCE)
    assert rows(box, "show", "bulletin") == [{"month": "2026-03-01", "doubled": 44}]
    box.run()
    before = production_files(box)
    box.edit(DAILY, "F.sum", "F.max")
    assert rows(box, "show", "bulletin") == [{"month": "2026-03-01", "doubled": 34}]
    assert rows(box, "show", "stg_shop_sales", "--where", "id = '2'") == [
        {"id": "2", "sold_date": "2026-03-01", "amount": 5}
    ]
    assert len(rows(box, "show", "raw_shop_sales", "--limit", "2")) == 2
    assert production_files(box) == before


def test_compile_gives_sql_that_runs_or_the_plan_and_the_columns(built):
    sql, _, columns = built.call("compile", "fct_monthly").partition("\n\ncolumn")
    assert rows(built, "sql", sql) == [{"month": "2026-03-01", "total": 22}]
    assert columns.split()[-3:] == ["total", "bigint", "fct_daily.total"]
    plan = built.call("compile", "fct_daily")
    assert "sum(amount#" in plan
    assert "Relation stg_shop_sales" in plan


def test_a_column_is_traced_both_ways_through_both_kinds_of_job(box):
    found = [tuple(row.values()) for row in rows(box, "trace", "fct_daily.total")]
    assert found == [
        ("comes from", "staging.stg_shop_sales", "amount", "value"),
        ("comes from", "staging.stg_shop_sales", "sold_date", "rows"),
        ("comes from", "raw.raw_shop_sales", "amount", "value"),
        ("comes from", "raw.raw_shop_sales", "id", "rows"),
        ("goes to", "reporting.fct_monthly", "total", "value"),
        ("goes to", "published_reporting__open.bulletin", "doubled", "value"),
        ("consumer", "published_reporting__open.bulletin", "", "The board"),
        ("exposure", "wall_chart", "", "Shops"),
    ]


@pytest.mark.parametrize(
    ("select", "sources"),
    [
        ("select id, amount + 1 as x, sold_date from t where sold_date > '2026-01-01'", "amount"),
        ("select id, if(amount > 0, 'a, (b', id) as x from t", "amount id"),
        ("select a.id, b.amount as x from t a join t b using (sold_date)", "amount"),
        ("select id, sum(amount) over (order by sold_date) as x from t", "amount sold_date"),
        ("select id, count(*) as x from t group by id", ""),
        ("select id, id as x from t union all select id, string(amount) from t", "amount id"),
        ("select id, (select max(amount) from t) as x from t", "amount"),
        ("select id, x from t lateral view explode(array(amount, 1)) as x", "amount"),
        ("select id, transform(array(1), n -> n + amount) as x from t", "amount"),
    ],
)
def test_a_columns_sources_are_found_through_each_kind_of_step(box, select, sources):
    query = f"/* grain: id */ with t as (select * from stg_shop_sales) {select}"
    box.write("jobs/silver/modelling/shop/int_x.sql", query)
    (found,) = (row["from"] for row in rows(box, "ls", "int_x", "--columns") if row["column"] == "x")
    assert found == ", ".join(f"stg_shop_sales.{name}" for name in sources.split())


def test_retyping_or_dropping_a_column_names_its_consumers(built):
    built.edit(STAGING, "as int)", "as decimal(9, 2))")
    reaches = "it reaches published_reporting__open.bulletin (The board); the exposure wall_chart (Shops)."
    breaking = f"breaking change: stg_shop_sales.amount changes from int to decimal(9,2), and {reaches}"
    assert breaking in built.call("check", expect=2)
    built.edit(BULLETIN, "grain:", "version: 2, grain:")
    assert breaking in built.call("check")
    built.edit(STAGING, "as amount", "as gross")
    assert f"stg_shop_sales.amount is dropped, and {reaches}" in built.call("check", expect=2)
    built.edit(DAILY, '"amount"', '"gross"')
    assert "stg_shop_sales.amount is dropped" not in built.call("check")
    assert f"fct_daily.total changes from bigint to decimal(19,2), and {reaches}" in built.call("run")


def test_a_table_with_no_job_is_reported_until_it_is_retired(built, caplog):
    assert "still builds bulletin" in built.call("retire", "bulletin", expect=2)
    (built.root / BULLETIN).rename(built.root / BULLETIN.replace("bulletin", "digest"))
    for _ in range(2):
        caplog.clear()
        built.run()
        assert "`terrace retire published_reporting__open.bulletin`" in caplog.text
    built.call("retire", "bulletin")
    assert "retire" not in built.call("status")
    assert built.rows("_retired.*bulletin*") == built.rows("digest")
