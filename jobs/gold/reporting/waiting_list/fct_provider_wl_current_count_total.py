from pyspark.sql import DataFrame

from jobs._nhs import waiting_list_measures
from terrace import table


@table(grain=["provider_code"])
def fct_provider_wl_current_count_total(fct_wl_pathway_current: DataFrame) -> DataFrame:
    """One row per submitting provider. A person who waits at two providers is in the `people` of both."""
    return fct_wl_pathway_current.groupBy("provider_code", "provider_name", "snapshot_date").agg(
        *waiting_list_measures()
    )
