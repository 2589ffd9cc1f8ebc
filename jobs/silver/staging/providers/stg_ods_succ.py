from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import convert, table


@table(grain=["provider_code", "successor_code"], replaces="all")
def stg_ods_succ(raw_ods_succ: DataFrame) -> DataFrame:
    """One row per organisation and successor, from the newest list. Sites are here too, so codes stay whole."""
    return raw_ods_succ.select(
        F.upper(F.trim("code")).alias("provider_code"),
        F.upper(F.trim("successor_code")).alias("successor_code"),
        F.col("reason").alias("reason_code"),
        convert.date("effective_date"),
        convert.boolean("further_succession").alias("has_further_succession"),
    )
