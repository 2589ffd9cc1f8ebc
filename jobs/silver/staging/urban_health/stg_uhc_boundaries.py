from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._urban import national_code
from terrace import table


@table(grain=["iso2", "national_code"], replaces="file")
def stg_uhc_boundaries(raw_uhc_boundaries: DataFrame) -> DataFrame:
    """One row per municipality or county in a study city."""
    return raw_uhc_boundaries.select(
        F.trim("iso2").alias("iso2"), national_code().alias("national_code"), "area_name", "city_id", "city_name", "wkt"
    )
