"""The candidate table as a gate sees it, and the questions that need its rows."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from terrace.fingerprint import fingerprint
from terrace.gates.recipes import Measure, Value
from terrace.names import quoted

LOCATORS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Evidence:
    """`rows` may hold columns outside `schema`, for the locator alone.

    `unique_by` names columns that the caller has shown to be unique together, which saves proving it again.
    """

    schema: StructType
    row_count: int
    totals: Mapping[str, Value]
    rows: Callable[[], DataFrame]
    locator: str
    date: str | None = None
    unique_by: tuple[str, ...] = ()

    def visible_rows(self) -> DataFrame:
        return self.rows().selectExpr(*map(quoted, self.schema.names))


@dataclass(frozen=True, slots=True)
class Fault:
    """Where the rows at fault are, and a digest of each date's."""

    locators: tuple[str, ...]
    tokens: tuple[str, ...]


def scan(evidence: Evidence, measures: Collection[Measure]) -> dict[str, Value]:
    """Takes the measures over the whole table, in one query."""
    if not measures:
        return {}
    rows = evidence.visible_rows()
    frames = [
        rows.groupBy(*map(F.expr, measure.per))
        .agg(F.expr(f"{measure.sql} as _part"))
        .selectExpr(f"map('{measure.key}', cast(coalesce(sum(_part), 0) as string))")
        for measure in measures
        if measure.per
    ]
    if entries := [f"'{each.key}', cast({each.sql} as string)" for each in measures if not each.per]:
        frames.append(rows.selectExpr(f"map({', '.join(entries)})"))
    found = reduce(lambda left, right: left.union(right), frames).collect()
    return {key: value for row in found for key, value in row[0].items()}


def fault_where(evidence: Evidence, unexpected: Column, scope: str = "true") -> Fault:
    rows = evidence.rows().where(scope).withColumn("_unexpected", unexpected).where("_unexpected")
    return Fault(locators_of(rows, evidence.locator), tokens_of(rows, evidence.schema.names, evidence.date))


def locators_of(rows: DataFrame, locator: str) -> tuple[str, ...]:
    named = rows.selectExpr(f"cast({locator} as string) as locator").where("locator is not null").distinct()
    # Shortest first puts row 9 before row 10.
    return tuple(row[0] for row in named.orderBy(F.length("locator"), "locator").take(LOCATORS_SHOWN))


def tokens_of(rows: DataFrame, columns: list[str], date: str | None) -> tuple[str, ...]:
    # A sum of hashes is the same in any order of rows and files.
    row = f"xxhash64(to_json(struct({', '.join(map(quoted, sorted(columns)))})))"
    day = f"cast(try_cast({quoted(date)} as date) as string)" if date else "cast(null as string)"
    digests = rows.groupBy(F.expr(day)).agg(F.expr(f"sum(cast({row} as decimal(20, 0)))")).collect()
    return tuple(sorted(token(digest, day=day) for day, digest in digests))


def token(*parts: object, day: str | None = None) -> str:
    return f"{day}:{fingerprint(*parts)[:10]}" if day else fingerprint(*parts)[:10]
