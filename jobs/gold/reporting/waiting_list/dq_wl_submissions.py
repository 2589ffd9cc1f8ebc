from datetime import date
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._nhs import providers_expected
from terrace import table

FATES = ("kept", "superseded", "duplicate", "rejected")


@table(grain=["provider_code", "week_ending_date"])
def dq_wl_submissions(
    stg_wl_openpathways_data_fates: DataFrame, expected_providers: list[dict[str, Any]], as_of: date
) -> DataFrame:
    """One row per provider and week that was sent or is due: what became of its rows."""
    fates, key = stg_wl_openpathways_data_fates, ["provider_code", "week_ending_date"]
    first_week = min(each["first_week"] for each in expected_providers)
    sundays = F.sequence(F.lit(first_week), F.lit(max(first_week, as_of)), F.expr("interval 7 days"))
    due = (
        fates.sparkSession.range(1)
        .select(F.explode(sundays).alias("week_ending_date"))
        .where(F.col("week_ending_date") <= as_of)
        .withColumn("provider_code", F.explode(providers_expected(expected_providers, F.col("week_ending_date"))))
        .withColumn("is_due", F.lit(True))
    )
    counts = {fate: F.zeroifnull(F.sum(F.when(F.col("fate") == fate, F.col("rows")))) for fate in FATES}
    return (
        fates.unionByName(due, allowMissingColumns=True)
        .groupBy(*key)
        .agg(
            F.zeroifnull(F.sum("rows")).alias("received"),
            *(count.alias(fate) for fate, count in counts.items()),
            ((F.count("is_due") > 0) & (counts["kept"] == 0)).alias("is_missing"),
        )
    )
