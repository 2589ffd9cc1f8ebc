"""What the harmonised urban-health tables spell alike."""

from pyspark.sql import Column
from pyspark.sql import functions as F

AGE_GROUPS = ("0-14", "15-39", "40-64", "65+")
UNKNOWN = "unknown"


def national_code() -> Column:
    """With the leading zeros that a spreadsheet drops."""
    code = F.trim("national_code")
    return F.when(F.length(code) < 5, F.lpad(code, 5, "0")).otherwise(code)


def area_id(iso2: Column, code: Column) -> Column:
    """Brazil's seventh digit is a check digit, which its death records leave out."""
    return F.concat(iso2, F.lit("-"), F.when(iso2 == "BR", F.left(code, F.lit(6))).otherwise(code))


def age_group(years: Column) -> Column:
    child, young, middle, old = AGE_GROUPS
    known = F.when(years < 15, child).when(years < 40, young).when(years < 65, middle).when(years >= 65, old)
    return known.otherwise(UNKNOWN)


def icd10(column: str) -> Column:
    return F.upper(F.translate(column, ".", ""))
