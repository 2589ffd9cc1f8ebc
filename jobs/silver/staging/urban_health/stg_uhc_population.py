from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._urban import national_code
from terrace import convert, table


@table(
    grain=["iso2", "national_code", "year"],
    replaces="file",
    columns={"national_code": "The area's code in its country's own statistics."},
    extracts=["block"],
    block={"id": "uhc_population", "version": "v1", "scope": "SALURBAL, USA", "geo": "area", "geo_id": "national_code"},
)
def stg_uhc_population(raw_uhc_population: DataFrame) -> DataFrame:
    """One row per area and year, from every country's file."""
    return raw_uhc_population.select(
        F.trim("iso2").alias("iso2"),
        national_code().alias("national_code"),
        *(convert.integer(name) for name in ("year", "pop_0_14", "pop_15_39", "pop_40_64", "pop_65_plus")),
    )
