from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import convert, table


@table(grain=["patient_id"], duplicates={"highest": "changed_at"})
def stg_olids_patient(raw_olids_patient: DataFrame) -> DataFrame:
    """One row per patient record, in its latest version. A deleted one stays, as `is_deleted`."""
    return raw_olids_patient.select(
        F.col("id").alias("patient_id"),
        F.trim("sk_patient_id").alias("sk_patient_id"),
        "gender_code",
        *(convert.integer(name) for name in ("birth_year", "birth_month", "death_year")),
        F.trim("record_owner_organisation_code").alias("practice_code"),
        convert.boolean("is_dummy_patient").eqNullSafe(True).alias("is_dummy"),
        convert.boolean("lds_is_deleted").eqNullSafe(True).alias("is_deleted"),
        convert.timestamp("lds_start_date_time").alias("changed_at"),
    )
