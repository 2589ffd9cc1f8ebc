from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import convert, table


@table(grain=["subscription_id"], replaces="all")
def stg_wavelength_subscriptions(raw_wavelength_subscriptions: DataFrame) -> DataFrame:
    """One row per subscription in the newest extract. Only this table links a user_id to a listener_id."""
    return raw_wavelength_subscriptions.select(
        "subscription_id",
        "listener_id",
        "user_id",
        "plan",
        F.lower("status").alias("status"),
        convert.timestamp("started_at").alias("started_at"),
        convert.timestamp("updated_at").alias("updated_at"),
    )
