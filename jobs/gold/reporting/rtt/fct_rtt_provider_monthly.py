from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._waits import ALL_SPECIALTIES, wait_measures
from terrace import table


@table(grain=["period_date", "provider_code"], date="period_date")
def fct_rtt_provider_monthly(int_rtt_waiting_lists: DataFrame) -> DataFrame:
    """One row per month and provider that reported: its waiting list at the end of the month."""
    totals = int_rtt_waiting_lists.where(F.col("specialty_code") == ALL_SPECIALTIES)
    return totals.select("period_date", "provider_code", "provider_name", *wait_measures())
