from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(grain=["sk_patient_id"])
def dim_person_secondary_use_allowed(
    dim_person_demographics: DataFrame, stg_ndoo_opt_out: DataFrame, as_of: date
) -> DataFrame:
    """One row per person who has no opt-out in force."""
    has_ended = F.coalesce(F.col("to_date") <= as_of, F.lit(False))
    in_force = stg_ndoo_opt_out.where((F.col("from_date") <= as_of) & ~has_ended)
    return dim_person_demographics.join(in_force, "sk_patient_id", "anti").select("sk_patient_id")
