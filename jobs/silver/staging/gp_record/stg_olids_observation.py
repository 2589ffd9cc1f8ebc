from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import convert, table


@table(grain=["observation_id"], duplicates={"highest": "changed_at"})
def stg_olids_observation(raw_olids_observation: DataFrame) -> DataFrame:
    """One row per observation, in its latest version. A deleted one stays, as `is_deleted`."""
    return raw_olids_observation.select(
        F.col("id").alias("observation_id"),
        "patient_id",
        F.to_date(convert.timestamp("clinical_effective_date")).alias("effective_date"),
        convert.timestamp("date_recorded").alias("recorded_at"),
        F.trim("mapped_concept_code").alias("concept_code"),
        F.col("mapped_concept_display").alias("concept_name"),
        convert.boolean("lds_is_deleted").eqNullSafe(True).alias("is_deleted"),
        convert.timestamp("lds_start_date_time").alias("changed_at"),
    )
