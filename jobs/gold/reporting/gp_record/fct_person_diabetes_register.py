from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(grain=["sk_patient_id"])
def fct_person_diabetes_register(
    stg_olids_observation: DataFrame,
    stg_olids_patient: DataFrame,
    dim_person_demographics: DataFrame,
    diabetes_codes: dict[str, list[str]],
    as_of: date,
) -> DataFrame:
    """One row per living person of 17 or more whose latest diagnosis of diabetes has not since been resolved."""

    def latest(kind: str) -> Column:
        return F.max(F.when(F.col("concept_code").isin(diabetes_codes[kind]), F.col("effective_date")))

    history = (
        stg_olids_observation.where(~F.col("is_deleted") & (F.col("effective_date") <= as_of))
        .join(stg_olids_patient.select("patient_id", "sk_patient_id"), "patient_id")
        .groupBy("sk_patient_id")
        .agg(latest("diagnosed").alias("diagnosed_date"), latest("resolved").alias("resolved_date"))
    )
    return (
        history.where("diagnosed_date >= coalesce(resolved_date, diagnosed_date)")
        .join(dim_person_demographics.where("not is_deceased and age >= 17"), "sk_patient_id")
        .select("sk_patient_id", "practice_code", "diagnosed_date")
    )
