from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(grain=["submission_id", "row_id"])
def int_wl_current(int_wl_pathway_weeks: DataFrame) -> DataFrame:
    """One row per pathway that was open in the latest complete week."""
    complete = int_wl_pathway_weeks.where("is_week_complete").withColumnRenamed("week_ending_date", "snapshot_date")
    latest = complete.agg(F.max("snapshot_date").alias("snapshot_date"))
    return complete.join(latest, "snapshot_date", "semi").drop("is_week_complete")
