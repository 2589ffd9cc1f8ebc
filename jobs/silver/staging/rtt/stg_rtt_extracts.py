from operator import add

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import convert, table

BANDS = [*(f"gt_{week:02}_to_{week + 1:02}_weeks_sum_1" for week in range(104)), "gt_104_weeks_sum_1"]


@table(
    grain=["period_date", "provider_code", "commissioner_code", "part", "specialty_code"],
    date="period_date",
    replaces=["period_date"],
    invariants={"negative_band": "array_min(pathways_by_week) >= 0"},
)
def stg_rtt_extracts(raw_rtt_extracts: DataFrame) -> DataFrame:
    """One row per month, provider, commissioner, part and specialty, from the month's latest extract.

    `pathways_by_week[k]` counts waits of over k and up to k + 1 weeks. The last band has no upper limit.
    """
    # The extract writes zero both as 0 and as a blank.
    bands = F.array(*(F.coalesce(convert.integer(band), F.lit(0)) for band in BANDS))
    unknown_start = F.coalesce(convert.integer("patients_with_unknown_clock_start_date"), F.lit(0))
    return raw_rtt_extracts.select(
        convert.date("period", "'RTT-'MMMM-yyyy").alias("period_date"),
        F.col("provider_org_code").alias("provider_code"),
        F.col("provider_org_name").alias("provider_name"),
        F.col("commissioner_org_code").alias("commissioner_code"),
        F.col("rtt_part_type").alias("part"),
        F.col("treatment_function_code").alias("specialty_code"),
        F.col("treatment_function_name").alias("specialty_name"),
        bands.alias("pathways_by_week"),
        unknown_start.alias("unknown_start_pathways"),
        F.aggregate(bands, unknown_start, add).alias("itemised_pathways"),
        convert.integer("total_all").alias("pathways"),
    )
