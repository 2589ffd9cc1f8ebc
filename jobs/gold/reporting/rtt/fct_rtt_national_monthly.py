from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._waits import ALL_SPECIALTIES, summed_bands, wait_measures
from terrace import table


@table(grain=["period_date"], date="period_date")
def fct_rtt_national_monthly(int_rtt_waiting_lists: DataFrame) -> DataFrame:
    """One row per month: England's waiting list at the end of the month."""
    return (
        int_rtt_waiting_lists.where(F.col("specialty_code") == ALL_SPECIALTIES)
        .groupBy("period_date")
        .agg(summed_bands())
        .select("period_date", *wait_measures())
    )
