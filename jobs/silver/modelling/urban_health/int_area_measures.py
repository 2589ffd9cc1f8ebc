from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._urban import AGE_GROUPS, area_id
from terrace import table


@table(grain=["area_id", "year", "var_name", "strata_id"], conforms_to="area_level_data")
def int_area_measures(stg_uhc_population: DataFrame) -> DataFrame:
    """One row per area, year, variable and stratum."""
    wide = zip(("pop_0_14", "pop_15_39", "pop_40_64", "pop_65_plus"), AGE_GROUPS, strict=True)
    groups = tuple(F.col(column).cast("double").alias(group) for column, group in wide)
    return stg_uhc_population.unpivot(["iso2", "national_code", "year"], groups, "strata_id", "value").select(
        area_id(F.col("iso2"), F.col("national_code")).alias("area_id"),
        F.col("year").cast("int"),
        F.lit("population").alias("var_name"),
        "strata_id",
        "value",
        "iso2",
        F.lit("uhc_population").alias("block_id"),
    )
