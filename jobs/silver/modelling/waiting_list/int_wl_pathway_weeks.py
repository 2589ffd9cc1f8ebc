from datetime import date
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._nhs import LONG_WAIT_WEEKS, providers_expected
from terrace import table


@table(
    grain=["submission_id", "row_id"],
    date="week_ending_date",
    columns={"days_waiting": "Days from the clock's start to the week's end. Null if the start is missing or later."},
)
def int_wl_pathway_weeks(
    stg_wl_openpathways_data: DataFrame, expected_providers: list[dict[str, Any]], as_of: date
) -> DataFrame:
    """One row per open pathway and week. The only place that defines a wait, a long wait and a complete week."""
    week = F.col("week_ending_date")
    missing = F.array_except(providers_expected(expected_providers, week), F.collect_set("provider_code"))
    weeks = stg_wl_openpathways_data.groupBy(week).agg(
        ((week <= as_of) & (F.size(missing) == 0)).alias("is_week_complete")
    )
    days = F.when(F.col("clock_start_date") <= week, F.datediff(week, "clock_start_date"))
    is_over = {f"is_over_{n}_weeks": F.coalesce(days > 7 * n, F.lit(False)) for n in LONG_WAIT_WEEKS}
    pathways = stg_wl_openpathways_data.drop("is_open").withColumns({"days_waiting": days, **is_over})
    return pathways.join(weeks, "week_ending_date")
