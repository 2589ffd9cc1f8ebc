from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(grain=["provider_code", "financial_year", "financial_month"])
def fct_contract_monthly(stg_sdl_lsacm_latest: DataFrame) -> DataFrame:
    """One row per provider and financial month, as last stated. Month 1 is April."""
    measures = ("planned_activity", "actual_activity", "planned_price", "actual_price")
    return stg_sdl_lsacm_latest.groupBy("provider_code", "financial_year", "financial_month").agg(
        *(F.sum(name).alias(name) for name in measures),
        F.count_if(F.isnull("actual_price")).alias("unpriced_lines"),
    )
