from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(grain=["sk_patient_id"])
def obt_person_summary(
    dim_person_demographics: DataFrame,
    fct_person_diabetes_register: DataFrame,
    fct_person_wl_current_count_total: DataFrame,
) -> DataFrame:
    """One row per person: their demographics, whether they have diabetes, and what they wait for."""
    register = fct_person_diabetes_register.select("sk_patient_id", F.lit(True).alias("has_diabetes"))
    return (
        dim_person_demographics.join(register, "sk_patient_id", "left")
        .join(fct_person_wl_current_count_total.drop("providers"), "sk_patient_id", "left")
        .fillna({"has_diabetes": False, "pathways": 0, "is_over_18_weeks": False})
    )
