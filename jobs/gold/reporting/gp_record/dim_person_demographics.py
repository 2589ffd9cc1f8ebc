from datetime import date

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from terrace import table


@table(grain=["sk_patient_id"], columns={"age": "Whole years at the run date, for a birth on the 15th of its month."})
def dim_person_demographics(stg_olids_patient: DataFrame, as_of: date) -> DataFrame:
    """One row per person, from their newest patient record that is neither deleted nor a dummy."""
    newest_first = Window.partitionBy("sk_patient_id").orderBy(F.desc("changed_at"), F.desc("patient_id"))
    born = F.make_date("birth_year", "birth_month", F.lit(15))
    return (
        stg_olids_patient.where("sk_patient_id is not null and not is_deleted and not is_dummy")
        .withColumn("place", F.row_number().over(newest_first))
        .where("place = 1")
        .select(
            "sk_patient_id",
            "gender_code",
            "practice_code",
            F.isnotnull("death_year").alias("is_deceased"),
            F.floor(F.months_between(F.lit(as_of), born) / 12).alias("age"),
        )
    )
