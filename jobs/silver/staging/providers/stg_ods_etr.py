from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import convert, table


@table(grain=["provider_code"], replaces="all")
def stg_ods_etr(raw_ods_etr: DataFrame) -> DataFrame:
    """One row per NHS trust, open or closed, from the newest list."""
    return raw_ods_etr.select(
        F.upper(F.trim("code")).alias("provider_code"),
        F.col("name").alias("provider_name"),
        F.col("region").alias("region_code"),
        F.col("health_geography").alias("health_geography_code"),
        "postcode",
        convert.date("open_date"),
        convert.date("close_date"),
    )
