import re

import pytest

from terrace.rulebook import Rule
from tests.shop import SALES, SOURCE, STAGING, at_least_zero, sell

STG, RAW = "stg_shop_sales", "raw_shop_sales"
FOLDERS = {"stg": "silver/staging/shop", "snap": "silver/snapshots/shop", "int": "silver/modelling/shop"}
FOLDERS |= {"fct": "gold/reporting/shop", "sales": "gold/reporting/shop", "bulletin": "gold/published/open"}
FCT = {"jobs/gold/reporting/shop/fct_base.sql": f"/* {{grain: id, description: Sales.}} */ select id from {STG}"}


def job(name, inputs, sql, python, also=None, **header):
    """The same job in both languages. `t` is its first input."""
    header = {key: value for key, value in ({"grain": "id", "description": "A row."} | header).items() if value}
    path = f"jobs/{FOLDERS[name.partition('_')[0]]}/{name}"
    first = f"t = {inputs.split(',')[0] or None}"
    code = (
        "from pyspark.sql import SparkSession, Window, functions as F\nfrom terrace import convert, table\n"
        f"@table({', '.join(f'{key}={value!r}' for key, value in header.items())})\n"
        f"def {name}({inputs}):\n    {first}\n    return {python}\n"
    )
    query = f"/* {header} */\n" + re.sub(r"\bfrom t\b", f"from {inputs.split(',')[0]}", sql)
    return {"sql": {f"{path}.sql": query} | (also or {}), "py": {f"{path}.py": code} | (also or {})}


def plain(name, inputs=STG, **options):
    return job(name, inputs, "select id from t", "t.select('id')", **options)


BROKEN = [
    (Rule.CODEBOOK, job("fct_x", STG, "select id from t", "t.select('id')", extracts=["block"])),
    (Rule.MAY_READ, plain("fct_x", RAW)),
    (Rule.MAY_READ, plain("bulletin", owner="Sales", consumer="The board")),
    (Rule.MAY_READ, plain("stg_x")),
    (Rule.MAY_READ, plain("snap_x", "fct_base", also=FCT)),
    (Rule.MAY_READ, job("stg_x", f"{RAW}, {STG}", f"select id from t join {STG} using (id)", f"t.join({STG}, 'id')")),
    (Rule.NO_CYCLES, plain("int_x", "int_x")),
    (Rule.NAMES, plain("sales_by_id")),
    (Rule.GRAIN, plain("int_x", grain=None)),
    (Rule.DESCRIPTION, plain("fct_x", description=None)),
    (Rule.OWNER, plain("bulletin", "fct_base", also=FCT, consumer="The board")),
    (Rule.CONSUMER, plain("bulletin", "fct_base", also=FCT, owner="Sales")),
    (Rule.STAGING_ROWS, job("stg_x", RAW, f"select id from t join {RAW} b using (id)", "t.join(t, 'id')")),
    (Rule.STAGING_ROWS, job("stg_x", RAW, "select max(id) as id from t", "t.select(F.max('id').alias('id'))")),
    (Rule.STAGING_ROWS, job("stg_x", RAW, "select id from t where id > '1'", "t.where(t.id > '1').select('id')")),
    (Rule.STAGING_COLUMNS, job("stg_x", RAW, "select * from t", "t.select('*')")),
    (Rule.STAGING_REPEATS, job("stg_x", RAW, "select uuid() as id from t", "t.select(F.expr('uuid()').alias('id'))")),
    (Rule.SNAPSHOT, job("snap_x", STG, "select distinct id from t", "t.select('id').distinct()")),
    (Rule.SNAPSHOT, job("snap_x", STG, "select int(id) as id from t", "t.select(convert.integer('id').alias('id'))")),
    (Rule.NO_ROOTS, job("int_x", "", "select 1 as id", "SparkSession.active().range(1)")),
    (Rule.NO_DETOURS, job("int_x", STG, "select id from csv.`/data/x`", "t.sparkSession.read.csv('/data/x')")),
    (Rule.NO_DETOURS, job("int_x", STG, "select id from staging.stg_x", "t.sparkSession.table('staging.stg_x')")),
    (Rule.NO_DETOURS, job("int_x", STG, "select id from identifier('a.b')", "t.sparkSession.sql('select id from a')")),
    (Rule.REFERENCES, plain("int_x", grain="idd")),
    (Rule.REFERENCES, plain("int_x", also={"expectations/int_x.yml": at_least_zero("amount")})),
    (Rule.REFERENCES, plain("int_x", also={"expectations/int_y.yml": at_least_zero("id")})),
    (Rule.REFERENCES, plain("int_x", also={"conf/exposures.yml": "board: {owner: Sales, reads: [int_y]}"})),
    (Rule.REFERENCES, plain("int_x", also={"conf/exposures.yml": "board: {owner: Sales, reads: {int_x: [amount]}}"})),
]
ADVISED = [
    (Rule.SUFFIXES, job("fct_x", STG, "select id, true as paid from t", "t.select('id', F.lit(True).alias('paid'))")),
    (
        Rule.SUFFIXES,
        job("fct_x", STG, "select id, sold_date as day from t", "t.select('id', t.sold_date.alias('day'))"),
    ),
    (Rule.SUFFIXES, job("fct_x", STG, "select id, id as sold_at from t", "t.select('id', t.id.alias('sold_at'))")),
    (Rule.UNUSED, plain("int_x")),
    (Rule.UNSTAGED, plain("fct_x", also={"jobs/bronze/raw/fct_x.yml": "tables: {rows: {files: '*.csv'}}"})),
    (Rule.REPEATABLE, job("fct_x", STG, "select id, rand() as r from t", "t.select('id', F.rand().alias('r'))")),
    (Rule.REPEATABLE, job("fct_x", STG, "select id from t where sold_date < current_date", "t.where('now() > now()')")),
]
TESTED_ELSEWHERE = {Rule.READS_EARLY, Rule.OPT_OUT, Rule.PERSONAL, Rule.DISCLOSURE, Rule.CONTRACT, Rule.CONFORMS}
languages = pytest.mark.parametrize("language", ["sql", "py"])


def test_every_rule_is_broken_here():
    assert {rule for rule, _ in (*BROKEN, *ADVISED)} == set(Rule) - TESTED_ELSEWHERE


@languages
@pytest.mark.parametrize(("rule", "files"), BROKEN, ids=[rule.label for rule, _ in BROKEN])
def test_check_and_run_refuse_a_broken_rule_with_its_file_and_reason(sandbox, rule, files, language):
    box = sandbox(SALES | files[language])
    checked = box.call("check", expect=2)
    sell(box, "03-01", "1,03-01,10")
    for said in (checked, box.call("run", expect=2)):
        lines = [line for line in said.splitlines() if f"[{rule.label}: {rule.value}]" in line]
        assert any(file in line for file in files[language] for line in lines), said
    assert not any(box.exists(file.rpartition("/")[2].partition(".")[0]) for file in files[language])


@languages
@pytest.mark.parametrize(("rule", "files"), ADVISED, ids=[rule.label for rule, _ in ADVISED])
def test_advice_does_not_fail(sandbox, rule, files, language):
    said = sandbox(SALES | files[language]).call("check")
    assert re.search(rf"advice: jobs/\S+/(fct|int)_x\.\w+:\d+: .*\[{rule.label}: ", said)


def test_a_job_that_reads_rows_for_its_plan_is_advised_and_check_reads_none(sandbox):
    pivot = job("fct_x", STG, "", "t.groupBy('id').pivot('amount').count()")["py"]
    box = sandbox(SALES | pivot)
    sell(box, "03-01", "1,03-01,10")
    box.run()
    for file in (box.root / "warehouse").rglob("*.parquet"):
        file.unlink()
    assert "[reads-early: " in box.call("check")


def test_every_mistake_is_listed_at_once(sandbox):
    files = plain("fct_x", RAW)["py"] | plain("sales_by_id", description=None)["sql"]
    said = sandbox(SALES | files).call("check", expect=2)
    assert sorted(re.findall(r"\[([\w-]+): ", said)) == ["description", "may-read", "names"]


def test_a_column_is_checked_against_raw_once_there_is_a_delivery(sandbox):
    box = sandbox(SALES)
    box.edit(STAGING, "cast(amount", "cast(amont")
    box.call("check")
    sell(box, "03-01", "1,03-01,10")
    box.run(SOURCE)
    assert "there is no column named amont. Did you mean amount?" in box.call("check", expect=2)


@pytest.mark.parametrize(
    "entry",
    [
        "{type: unexpected_rows_expectation, kwargs: {unexpected_rows_query: 'select amont from {batch}'}}",
        "{type: expect_column_values_to_not_be_null, kwargs: {column: id, row_condition: abs(amont) > 0}}",
    ],
)
def test_sql_in_a_suite_is_checked_without_data(sandbox, entry):
    said = sandbox(SALES | {f"expectations/{STG}.yml": f"expectations: [{entry}]"}).call("check", expect=2)
    assert re.search(rf"expectations/{STG}.yml:1 .*amont", said)


@pytest.mark.parametrize(
    "code",
    [
        "t.sparkSession.sql('with s as (select * from {t}) select id, extract(day from sold_date) as d from s', t=t)",
        "t.withColumn('r', F.rand(7))",
    ],
)
def test_sound_pyspark_is_not_mistaken_for_a_detour_or_chance(sandbox, code):
    said = sandbox(SALES | job("fct_x", STG, "", code)["py"]).call("check")
    assert "fct_x" not in said
