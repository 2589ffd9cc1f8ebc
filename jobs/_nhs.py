"""Rules that several of the health pipelines share."""

from datetime import date
from typing import Any

from pyspark.sql import Column
from pyspark.sql import functions as F

LONG_WAIT_WEEKS = (18, 52, 65, 78, 104)


def provider_code(column: str) -> Column:
    """A five-character code that ends in 00 is the provider itself: RAS00 is RAS."""
    return F.regexp_replace(F.upper(F.trim(column)), r"^(.{3})00$", "$1")


def providers_expected(expected_providers: list[dict[str, Any]], week: Column) -> Column:
    codes = (
        F.when(week.between(each["first_week"], each.get("last_week", date.max)), each["code"])
        for each in expected_providers
    )
    return F.array_compact(F.array(*codes))


def waiting_list_measures() -> list[Column]:
    return [
        F.count("*").alias("pathways"),
        F.count_distinct("sk_patient_id").alias("people"),
        F.count_if(F.isnull("sk_patient_id")).alias("unknown_patients"),
        F.count_if(F.isnull("days_waiting")).alias("unknown_waits"),
        *(F.count_if(f"is_over_{weeks}_weeks").alias(f"over_{weeks}_weeks") for weeks in LONG_WAIT_WEEKS),
    ]
