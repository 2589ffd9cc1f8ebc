from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace import table


@table(
    grain=["practice_code"],
    owner="Population health team",
    consumer="Population health report",
    tags=["diabetes"],
    counts=["people", "people_with_diabetes"],
    rates={"prevalence": "round(try_divide(people_with_diabetes, people), 3)"},
    extracts=["csv"],
    columns={"practice_code": "The practice's ODS code, or ALL for the total."},
)
def diabetes_by_practice(obt_person_summary: DataFrame) -> DataFrame:
    """One row per practice, and one for all: its living people, and those on the diabetes register."""
    # The basis has already left out those who opted out, and it suppresses and rounds the counts afterwards.
    living = obt_person_summary.where("not is_deceased").fillna({"practice_code": "UNKNOWN"})
    return (
        living.rollup("practice_code")
        .agg(F.count("*").alias("people"), F.count_if("has_diabetes").alias("people_with_diabetes"))
        .fillna({"practice_code": "ALL"})
    )
