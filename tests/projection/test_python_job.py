from concurrent.futures import ThreadPoolExecutor
from datetime import date
from threading import Barrier

import pytest

from terrace import convert
from terrace.conversions.style import TextStyle
from terrace.errors import ProjectError
from terrace.projection.apply import UnknownColumn

ROWS = [{"id": "1", "amount": "12.50"}]


def test_converters_nest_and_combine_with_ordinary_functions(project_python):
    result = project_python(
        """
        factor = F.create_map(*[F.lit(x) for pair in factors.items() for x in pair])[F.upper("currency")]
        from_seconds = F.timestamp_seconds(convert.integer("created"))
        created = F.coalesce(from_seconds, convert.timestamp("created_utc"))
        return raw.select(
            "id",
            F.unix_seconds(created).alias("created_at"),
            F.to_date(created).alias("created_date"),
            convert.integer(convert.decimal("gross", 20, 4) * factor).alias("gross_minor"),
            raw._file.alias("sent_in"),
        )
        """,
        [
            {"id": "a", "created": "86400", "created_utc": None, "currency": "jpy", "gross": "1100"},
            {
                "id": "b",
                "created": None,
                "created_utc": "1970-01-03 00:00",
                "currency": "gbp",
                "gross": "19.99",
            },
            {"id": "c", "created": "1", "created_utc": None, "currency": "gbp", "gross": "12.345"},
        ],
        factors={"GBP": 100, "JPY": 1},
    )
    assert [tuple(row) for row in result.rows.drop("_file", "_row").collect()] == [
        ("a", 86400, date(1970, 1, 2), 1100, "a.csv", None),
        ("b", 172800, date(1970, 1, 3), 1999, "a.csv", None),
        (
            "c",
            1,
            date(1970, 1, 1),
            None,
            "a.csv",
            [("gross_minor", "currency,gross", "1234.5000", "not a whole number")],
        ),
    ]
    assert result.sources["created_at"] == {"created", "created_utc"}


def test_failures_follow_a_column_through_renames_and_leave_with_it(project_python):
    result = project_python(
        """
        typed = raw.withColumn("amount", convert.decimal(raw["amount"], 9, 2))
        typed = typed.withColumns({"x": convert.date("id")})
        renamed = typed.withColumnRenamed("amount", "price").drop("x").transform(lambda df: df.select("*"))
        chosen = renamed.select(convert.integer("id"), F.col("price"), "_row")
        return chosen.selectExpr("id", "price * 2 as twice")
        """,
        [{"id": "1", "amount": "1.234,50"}, {"id": "2", "amount": "x"}],
        TextStyle(decimal=","),
    )
    assert [tuple(row) for row in result.rows.collect()] == [
        (1, 2469, "a.csv", 1, None),
        (2, None, "a.csv", 2, [("twice", "amount", "x", "not a number")]),
    ]
    assert result.sources == {"id": {"id"}, "twice": {"amount"}}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("raw.join(raw, 'id')", "cannot use `join`"),
        ("raw.where('id > 1')", "keeps every row"),
        ("raw[raw.id > 1]", "keeps every row"),
        ("raw.groupBy('id')", "cannot use `groupBy`"),
        ("raw.dropDuplicates()", "Declare `duplicates`"),
        ("raw.cache()", "cannot use `cache`"),
        ("raw.select(F.max('id').alias('id'))", "cannot use an aggregate"),
        ("raw.select(F.row_number().over(Window.orderBy('id')).alias('n'))", "one row at a time"),
        ("raw.selectExpr('lag(id) over (order by id) as n')", "one row at a time"),
        ("raw.select(F.explode(F.split('id', ',')).alias('id'))", "cannot use `explode`"),
        ("raw.select(F.current_date().alias('day'))", "same rows on every run"),
        ("raw.select(F.col('amount').cast('decimal(9,1)'))", "`cast` can round.*terrace.convert"),
        ("raw.select(F.trim('amount').try_cast('int').alias('n'))", "`try_cast` can round"),
        ("raw.select(F.to_date('amount').alias('n'))", "`to_date` can round"),
        ("raw.select(convert.integer(raw.amount.cast('double')).alias('n'))", "`cast` can round"),
        ("raw.selectExpr('amount::int as n')", "`::` can round"),
        ("raw.select((convert.integer('id') * raw.amount).alias('n'))", "text of amount is used as a number"),
        ("raw.select('id', 'id')", "two columns are named id"),
        ("raw.select('id', '_file')", "starts with `_`"),
        ("raw.withColumn('_row', F.lit(1))", "starts with `_`"),
        ("raw.select(F.upper('id'))", "not a plain column name"),
        ("raw.select(convert.integer(raw.id))", "has no name"),
        ("raw.select(raw.id.alias('Order Id'))", "such as order_id"),
        ("raw.select('id').select('amount')", "an earlier step of the job left out amount"),
        ("raw.select(convert.date('id', 'dd/mm/yyyy'))", "the month is `MM`"),
        ("1 / 0", "the job raised ZeroDivisionError"),
    ],
)
def test_a_mistake_is_refused_at_its_line(project_python, body, cause):
    with pytest.raises(ProjectError, match=cause) as raised:
        project_python(f"return {body}", ROWS)
    assert raised.value.place == "stg_shop_orders.py:6"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("raw.drop('amount')", "names its columns"),
        ("raw.select(F.col('*'))", "names its columns"),
        ("None", "returned NoneType"),
    ],
)
def test_a_job_must_return_named_columns(project_python, body, cause):
    with pytest.raises(ProjectError, match=cause):
        project_python(f"return {body}", ROWS)


def test_sources_are_found_inside_any_kind_of_column(project_python):
    result = project_python(
        """
        return raw.select(
            F.transform(F.split("a", ","), lambda x: F.concat(x, raw.b)).alias("in_lambda"),
            F.when(raw.a.isin("it's", "("), F.struct("b").getField("b")).otherwise(raw["1_c"]).alias("cased"),
            F.expr("upper(`1_c`) || B").alias("as_text"),
            F.lit(1).alias("a"),
        )
        """,
        [{"a": "", "b": "", "1_c": ""}],
    )
    assert result.sources == {
        "in_lambda": {"a", "b"},
        "cased": {"a", "b", "1_c"},
        "as_text": {"b", "1_c"},
        "a": set(),
    }


def test_casts_of_typed_values_and_to_text_are_allowed(project_python):
    result = project_python(
        """
        return raw.select(
            raw.id.cast("string").alias("id"),
            F.lit(None).cast("int").alias("nothing"),
            convert.decimal("amount", 9, 2).cast("double").alias("amount"),
        )
        """,
        ROWS,
    )
    assert result.rows.first()[:3] == ("1", None, 12.5)


@pytest.mark.parametrize(
    "body",
    [
        "raw.select('amont')",
        "raw.amont",
        "raw.select(convert.integer('amont'))",
        "raw.withColumnRenamed('amont', 'a')",
    ],
)
def test_a_missing_column_is_named_with_the_near_name(project_python, body):
    with pytest.raises(UnknownColumn, match=r"py:6: there is no column named amont\. Did you mean amount") as raised:
        project_python(f"return {body}", ROWS)
    assert raised.value.column == "amont"


def test_jobs_on_several_threads_keep_their_own_conversions(sql_job, project):
    job, together = sql_job("select id from raw_shop_orders"), Barrier(2, timeout=30)

    def run(order):
        def function(raw_shop_orders):
            together.wait()
            day = convert.date(order)
            together.wait()
            return raw_shop_orders.select(day)

        return project(job, function, [{order: "03/04/2026"}], TextStyle(date_order=order), {}).rows.first()[0]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, ["dmy", "mdy"])) == [date(2026, 4, 3), date(2026, 3, 4)]
