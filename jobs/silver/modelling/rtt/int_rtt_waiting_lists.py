from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._waits import summed_bands
from terrace import table


@table(grain=["period_date", "provider_code", "specialty_code"], date="period_date")
def int_rtt_waiting_lists(stg_rtt_extracts: DataFrame) -> DataFrame:
    """One row per month, provider and specialty: incomplete pathways that England commissions.

    The specialty C_999 is the total of the others, so never add it to them.
    """
    return (
        stg_rtt_extracts.where((F.col("part") == "Part_2") & (F.col("commissioner_code") != "NONC"))
        .groupBy("period_date", "provider_code", "specialty_code")
        .agg(
            F.max("provider_name").alias("provider_name"),
            F.max("specialty_name").alias("specialty_name"),
            F.sum("pathways").alias("pathways"),
            summed_bands(),
        )
    )
