from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._nhs import LONG_WAIT_WEEKS
from terrace import table


@table(
    grain=["provider_code"],
    owner="Elective care analysts",
    consumer="Monthly waiting-times dashboard",
    tags=["waiting-list"],
    counts=["pathways", "over_18_weeks", "over_52_weeks", "over_65_weeks", "over_78_weeks", "over_104_weeks"],
    freshness={"days": 10, "source": "raw_wl_wl_openpathways_data"},
    extracts=["csv", "excel"],
    columns={"provider_code": "The provider's ODS code, or ALL for the total."},
)
def waiting_times_by_provider(fct_provider_wl_current_count_total: DataFrame) -> DataFrame:
    """One row per provider, and one for all: open pathways, and those over each threshold."""
    counts = ["pathways", *(f"over_{weeks}_weeks" for weeks in LONG_WAIT_WEEKS)]
    return (
        fct_provider_wl_current_count_total.rollup("provider_code")
        .agg(F.max("snapshot_date").alias("snapshot_date"), *(F.sum(name).alias(name) for name in counts))
        .fillna({"provider_code": "ALL"})
    )
