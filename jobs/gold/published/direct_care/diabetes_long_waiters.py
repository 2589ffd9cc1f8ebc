from pyspark.sql import DataFrame

from terrace import table


@table(grain=["sk_patient_id"], owner="Long-term conditions team", consumer="Practice recall list", tags=["diabetes"])
def diabetes_long_waiters(obt_person_summary: DataFrame) -> DataFrame:
    """One row per person on the diabetes register who has waited over 18 weeks."""
    waiting = obt_person_summary.where("has_diabetes and is_over_18_weeks")
    return waiting.select("sk_patient_id", "practice_code", "age", "pathways", "longest_wait_days")
