from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._nhs import provider_code
from terrace import convert, table


@table(grain=["site_code", "day_of_week"], replaces="all", columns={"day_of_week": "1 is Monday, and 7 is Sunday."})
def stg_reference_opening_hours(raw_reference_opening_hours: DataFrame) -> DataFrame:
    """One row per site and day of the week, from the newest list."""
    day = convert.integer("day_of_week")
    return raw_reference_opening_hours.select(
        provider_code("organisation_code").alias("provider_code"),
        F.upper(F.trim("site_code")).alias("site_code"),
        F.when(day == 0, 7).otherwise(day).alias("day_of_week"),
        convert.time("opens_at"),
        convert.time("closes_at"),
        convert.boolean("is_open_24h").alias("is_open_24h"),
    )
