"""A small pipeline that many tests share: sales, by day, by month, and published."""

SOURCE = "jobs/bronze/raw/shop.yml"
STAGING = "jobs/silver/staging/shop/stg_shop_sales.sql"
DAILY = "jobs/gold/reporting/shop/fct_daily.py"
MONTHLY = "jobs/gold/reporting/shop/fct_monthly.sql"

SALES = {
    SOURCE: """
        tables:
          sales:
            files: shop/{date}/*.csv
    """,
    STAGING: """
        /*
        grain: [id]
        date: sold_date
        duplicates: latest_arrival
        */
        select id, cast(sold as date) as sold_date, cast(amount as int) as amount
        from raw_shop_sales
    """,
}
SHOP = SALES | {
    DAILY: '''
        from pyspark.sql import functions as F

        from terrace import table


        @table(grain=["sold_date"], date="sold_date")
        def fct_daily(stg_shop_sales):
            """One row per day."""
            return stg_shop_sales.groupBy("sold_date").agg(F.sum("amount").alias("total"))
    ''',
    MONTHLY: """
        /*
        description: One row per month.
        grain: [month]
        date: month
        */
        select trunc(sold_date, 'month') as month, sum(total) as total from fct_daily group by 1
    """,
}


def sell(box, delivered, *sales, name="sales.csv"):
    """Each sale is `id,MM-DD,amount`."""
    lines = [",".join((id, sold and f"2026-{sold}", amount)) for id, sold, amount in (s.split(",") for s in sales)]
    return box.deliver(f"shop/2026-{delivered}/{name}", "id,sold,amount", *lines)


def totals(box, table="fct_daily", **options):
    return {day and f"{day:%m-%d}": total for day, total in box.rows(table, **options)}


def at_least_zero(column, **extra):
    entry = {"type": "expect_column_values_to_be_between", "kwargs": {"column": column, "min_value": 0}}
    return str({"expectations": [entry | extra]})
