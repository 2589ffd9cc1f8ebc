from pyspark.sql import DataFrame

from jobs._nhs import waiting_list_measures
from terrace import table


@table(grain=["provider_code", "week_ending_date"], date="week_ending_date")
def pit_provider_wl_weekly(int_wl_pathway_weeks: DataFrame) -> DataFrame:
    """One row per provider and complete week: its list as it stood then."""
    complete = int_wl_pathway_weeks.where("is_week_complete")
    return complete.groupBy("provider_code", "week_ending_date").agg(*waiting_list_measures())
