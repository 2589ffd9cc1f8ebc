from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._urban import area_id
from terrace import table


@table(grain=["area_id"], conforms_to="boundaries")
def int_boundaries(stg_uhc_boundaries: DataFrame) -> DataFrame:
    """One row per area in a study city."""
    return stg_uhc_boundaries.select(
        area_id(F.col("iso2"), F.col("national_code")).alias("area_id"),
        "area_name",
        "city_id",
        "city_name",
        F.col("wkt").alias("geometry_wkt"),
        "iso2",
        F.lit("uhc_boundaries").alias("block_id"),
    )
