from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from terrace import convert, table


@table(grain=["state_code", "discharge_year", "record_key"], replaces="file")
def stg_hcup_sid_core(raw_hcup_sid_core: DataFrame) -> DataFrame:
    """One row per inpatient stay."""

    def stated(name: str) -> Column:
        return F.when(~F.col(name).rlike(r"^-(9+|8+|6+)$"), F.col(name))

    return raw_hcup_sid_core.select(
        F.col("hospst").alias("state_code"),
        convert.integer("year").alias("discharge_year"),
        F.col("key").alias("record_key"),
        convert.integer(stated("amonth")).alias("admission_month"),
        convert.integer(stated("age")).alias("age_years"),
        convert.boolean(stated("female")).alias("is_female"),
        convert.integer(stated("los")).alias("stay_days"),
        convert.boolean(stated("died")).alias("has_died"),
        F.col("i10_dx1").alias("diagnosis_code"),
        F.lpad(stated("pstco2"), 5, "0").alias("county_code"),
    )
