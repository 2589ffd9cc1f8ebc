from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._lookup import lookup
from terrace import table

TAX_PERCENT = {"GBP": 20}


@table(grain=["month_start_date", "currency"], date="month_start_date")
def fct_monthly_revenue(stg_stripe_payments: DataFrame) -> DataFrame:
    """One row per month and currency: charges and refunds, less the tax that prices include."""
    category, gross = F.col("category"), F.col("gross_minor")
    percent = F.coalesce(lookup(TAX_PERCENT, F.col("currency")), F.lit(0)).cast("decimal(6, 3)")
    tax = F.round(gross * percent / (100 + percent)).cast("long")
    return (
        stg_stripe_payments.where(category.isin("charge", "refund"))
        .groupBy(F.trunc("payment_date", "month").alias("month_start_date"), "currency")
        .agg(
            F.sum(F.when(category == "charge", gross).otherwise(0)).alias("charges_minor"),
            F.sum(F.when(category == "refund", gross).otherwise(0)).alias("refunds_minor"),
            F.sum(tax).alias("tax_minor"),
            F.sum(gross - tax).alias("revenue_minor"),
        )
    )
