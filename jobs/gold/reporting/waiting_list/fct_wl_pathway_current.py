from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(grain=["submission_id", "row_id"])
def fct_wl_pathway_current(int_wl_current: DataFrame, dim_provider: DataFrame) -> DataFrame:
    """One row per open pathway, with its provider's name and the provider that now has its work."""
    providers = dim_provider.select("provider_code", "provider_name", "current_provider_code")
    # ODS does not list every provider, and one that it lacks keeps its pathways.
    return int_wl_current.join(providers, "provider_code", "left").withColumn(
        "current_provider_code", F.coalesce("current_provider_code", "provider_code")
    )
