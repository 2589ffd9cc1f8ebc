from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(grain=["sk_patient_id"])
def fct_person_wl_current_count_total(fct_wl_pathway_current: DataFrame) -> DataFrame:
    """One row per known person who is waiting."""
    return (
        fct_wl_pathway_current.dropna(subset="sk_patient_id")
        .groupBy("sk_patient_id")
        .agg(
            F.count("*").alias("pathways"),
            F.count_distinct("provider_code").alias("providers"),
            F.max("days_waiting").alias("longest_wait_days"),
            F.bool_or("is_over_18_weeks").alias("is_over_18_weeks"),
        )
    )
