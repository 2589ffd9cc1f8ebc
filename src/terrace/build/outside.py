"""Reads a table that is not terrace's: by its path, by its name in the catalog, or over JDBC."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import DataFrame

from terrace.build.context import Context
from terrace.credentials import reveal
from terrace.errors import PlatformError, ProjectError
from terrace.project.sources import Source
from terrace.spark.failures import explain


def outside_rows(context: Context, source: Source, version: int | None = None) -> DataFrame:
    declared, reader = source.declared, context.spark.read
    if jdbc := declared.jdbc:
        access = {key: reveal(value) for key in ("url", "user", "password") if (value := getattr(jdbc, key))}
        # Without a fetch size, some drivers hold the whole table in memory.
        return reader.format("jdbc").load(**access, dbtable=jdbc.table, fetchsize=10_000, preferTimestampNTZ=True)
    if version is not None:
        reader = reader.option("versionAsOf", version)
    if declared.table:
        return reader.table(declared.table)
    return reader.format("delta").load(str(context.project.located(declared.delta or "")))


@contextmanager
def reading(context: Context, source: Source) -> Iterator[None]:
    """Reports a failure as the source's, where Spark's would blame a job."""
    try:
        yield
    except ProjectError, PlatformError:
        raise
    except Exception as error:
        problem = explain(error, context.project.root, source.file, shows_values=True)
        cause = f"{source.origins[0]} could not be read: {problem.cause.removeprefix('Spark failed: ')}"
        if "No suitable driver" in str(error):
            remedy = "Add its Maven coordinates to `spark.packages`, and restart a warm server."
            raise ProjectError("Spark has no JDBC driver for this `url`.", remedy, source.place) from None
        raise type(problem)(cause, "Check its name, address and credentials.", source.place) from None
