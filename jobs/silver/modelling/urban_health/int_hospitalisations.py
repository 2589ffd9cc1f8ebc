from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._urban import UNKNOWN, age_group, area_id, icd10
from terrace import table


@table(grain=["stay_id"], conforms_to="hospitalisation_records")
def int_hospitalisations(stg_hcup_sid_core: DataFrame) -> DataFrame:
    """One row per inpatient stay, in the patient's own county."""
    return stg_hcup_sid_core.select(
        F.concat_ws("-", "state_code", "discharge_year", "record_key").alias("stay_id"),
        area_id(F.lit("US"), F.col("county_code")).alias("area_id"),
        *(F.col(name).cast("int") for name in ("discharge_year", "admission_month", "age_years", "stay_days")),
        age_group(F.col("age_years")).alias("age_group"),
        F.when(F.col("is_female"), "female").when(~F.col("is_female"), "male").otherwise(UNKNOWN).alias("sex"),
        icd10("diagnosis_code").alias("diagnosis_icd10"),
        "has_died",
        F.lit("US").alias("iso2"),
        F.lit("us_hcup_sid_core").alias("block_id"),
    )
