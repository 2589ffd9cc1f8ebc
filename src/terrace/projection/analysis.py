"""Asks Spark about a job's expressions, without reading any data."""

import re
from collections.abc import Sequence

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, NumericType, StringType

from terrace.errors import ProjectError
from terrace.names import quoted
from terrace.projection.recording import spelling
from terrace.projection.terms import Term

_RENAME = re.compile(r"(`[^`]+`|\w+)( AS (`[^`]+`|\w+))*")


def select(frame: DataFrame, bodies: Sequence[str | Column]) -> DataFrame:
    texts = [body for body in bodies if isinstance(body, str)]
    if len(texts) == len(bodies):
        selected = frame.selectExpr(*texts)
    else:
        selected = frame.select(*(F.expr(body) if isinstance(body, str) else body for body in bodies))
    # Spark Connect finds a mistake only when it is asked for the schema.
    _ = selected.schema
    return selected


def refuse_implicit_casts(frame: DataFrame, terms: Sequence[Term]) -> None:
    """Spark casts text wherever it needs another type. It hides those casts, but junk text trips them."""
    mentioned = {name for term in terms for name in term.mentions}
    types = {f.name.lower(): f.dataType for f in frame.schema if f.name.lower() in mentioned}
    text = {name for name, data_type in types.items() if isinstance(data_type, StringType)}
    suspects = [term for term in terms if term.mentions & text and not _is_rename(term.body)]
    if not suspects:
        return
    values = ", ".join(map(_sample, types.values()))
    try:
        row = frame.sparkSession.sql(f"SELECT * FROM VALUES ({values}) AS t({', '.join(map(quoted, types))})")
        select(row, [term.body for term in suspects]).collect()
    except PySparkException as error:
        if error.getCondition() == "CAST_INVALID_INPUT":
            read = " or ".join(sorted(suspects[0].mentions & text))
            cause = f"the text of {read} is used as a number, date or boolean, which Spark would guess at."
            remedy = "Convert it first: `cast` in SQL, terrace.convert in PySpark."
            raise ProjectError(cause, remedy, suspects[0].place) from None


def _is_rename(body: str | Column) -> bool:
    return bool(_RENAME.fullmatch(body if isinstance(body, str) else spelling(body)))


def _sample(data_type: DataType) -> str:
    if isinstance(data_type, StringType):
        return "repeat('?', 40)"
    # Spark skips the other operand of a null.
    return f"try_cast({1 if isinstance(data_type, NumericType) else 'NULL'} AS {data_type.simpleString()})"
