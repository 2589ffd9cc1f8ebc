from collections.abc import Mapping

from pyspark.sql import Column
from pyspark.sql import functions as F


def lookup(values: Mapping[str, object], key: Column) -> Column:
    """The value for each row's key, or null. Unlike a join, it works in staging and keeps reruns narrow."""
    return F.create_map(*(F.lit(part) for pair in values.items() for part in pair))[key]
