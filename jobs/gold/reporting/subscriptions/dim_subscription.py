from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(grain=["subscription_id"])
def dim_subscription(
    snap_subscriptions: DataFrame,
    int_accounts: DataFrame,
    stg_wavelength_payments: DataFrame,
    int_listens_attributed: DataFrame,
) -> DataFrame:
    """One row per subscription ever seen, in its last version, with its succeeded payments and its listens."""
    latest = snap_subscriptions.groupBy("subscription_id").agg(
        *(F.max_by(name, "valid_from_at").alias(name) for name in ("listener_id", "plan", "status")),
        F.every(F.col("valid_to_at").isNotNull()).alias("is_deleted"),
        F.count("*").alias("versions"),
    )
    # Each is summed to one row per subscription first, or the joins would multiply one by the other.
    paid = (
        stg_wavelength_payments.where("status = 'succeeded'")
        .groupBy("subscription_id")
        .agg(F.count("*").alias("payments"), F.sum("amount_cents").alias("paid_cents"))
    )
    heard = int_listens_attributed.groupBy("subscription_id").agg(
        F.count("*").alias("listens"), F.sum("seconds_played").alias("seconds_played")
    )
    totals = (F.zeroifnull(name).alias(name) for name in ("payments", "paid_cents", "listens", "seconds_played"))
    return (
        latest.join(int_accounts, "listener_id", "left")
        .join(paid, "subscription_id", "left")
        .join(heard, "subscription_id", "left")
        .select("subscription_id", "listener_id", "user_id", "plan", "status", "is_deleted", "versions", *totals)
    )
