from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(grain=["listen_id"], date="listen_date")
def int_listens_attributed(
    stg_wavelength_listens: DataFrame,
    stg_wavelength_episodes: DataFrame,
    stg_wavelength_shows: DataFrame,
    int_accounts: DataFrame,
    snap_subscriptions: DataFrame,
) -> DataFrame:
    """One row per listen, with its show and the subscription that was active. A free listen has none."""
    listens = stg_wavelength_listens.join(int_accounts, "user_id", "left")
    is_covered = "started_at >= valid_from_at and (started_at < valid_to_at or valid_to_at is null)"
    in_force = (
        listens.join(snap_subscriptions.where("status = 'active'"), "listener_id")
        .where(is_covered)
        .groupBy("listen_date", "listen_id")
        .agg(F.max("subscription_id").alias("subscription_id"))
    )
    return (
        listens.join(in_force, ["listen_date", "listen_id"], "left")
        .join(stg_wavelength_episodes.select("episode_id", "show_id"), "episode_id", "left")
        .join(stg_wavelength_shows.select("show_id", F.col("title").alias("show_title")), "show_id", "left")
        .select(
            *("listen_id", "listen_date", "started_at", "seconds_played"),
            *("user_id", "listener_id", "subscription_id", "episode_id", "show_id", "show_title"),
        )
    )
