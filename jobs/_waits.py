"""NHS England's waiting-time measures, defined once for every level of the RTT marts."""

from pyspark.sql import Column
from pyspark.sql import functions as F

BAND_COUNT = 105
ALL_SPECIALTIES = "C_999"


def summed_bands() -> Column:
    bands = F.col("pathways_by_week")
    return F.array(*(F.sum(bands[week]) for week in range(BAND_COUNT))).alias("pathways_by_week")


def wait_measures() -> list[Column]:
    waiting, within_18_weeks = _waiting(0, BAND_COUNT), _waiting(0, 18)
    return [
        waiting.alias("waiting"),
        within_18_weeks.alias("within_18_weeks"),
        F.try_divide(100 * within_18_weeks, waiting).alias("within_18_weeks_percent"),
        _percentile(50, waiting).alias("median_weeks"),
        _percentile(92, waiting).alias("p92_weeks"),
        *(_waiting(weeks, BAND_COUNT).alias(f"over_{weeks}_weeks") for weeks in (52, 65, 78, 104)),
    ]


def _waiting(over_weeks: int, up_to_weeks: int) -> Column:
    bands = F.slice("pathways_by_week", over_weeks + 1, up_to_weeks - over_weeks)
    return F.aggregate(bands, F.lit(0).cast("long"), lambda total, band: total + band)


def _percentile(percent: int, waiting: Column) -> Column:
    """Walks up the bands to the percentile's rank, taking the waits in a band as evenly spread."""

    # Ranks are in hundredths of a pathway, so that one on the edge of a band is found exactly.
    def step(walk: Column, band: Column) -> Column:
        crossed = F.when(walk.ahead <= 0, 0).when(walk.ahead > 100 * band, 1).otherwise(walk.ahead / (100 * band))
        return F.struct((walk.ahead - 100 * band).alias("ahead"), (walk.weeks + crossed).alias("weeks"))

    start = F.struct((percent * waiting).alias("ahead"), F.lit(0.0).alias("weeks"))
    return F.when(waiting > 0, F.aggregate("pathways_by_week", start, step).weeks)
