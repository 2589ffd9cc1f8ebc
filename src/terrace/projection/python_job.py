"""Calls a PySpark staging job with a stand-in for its DataFrame, which allows only column expressions."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from traceback import walk_tb
from typing import Any, Self

from py4j.protocol import Py4JError
from pyspark.errors.exceptions.connect import SparkConnectGrpcException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from terrace.errors import ProjectError, TerraceError
from terrace.names import quoted
from terrace.project.jobs import Job
from terrace.project.layers import Layer
from terrace.projection.column_rules import check_column
from terrace.projection.recording import RECORDER, Recorder, mentions, spelling
from terrace.projection.rules import Limit
from terrace.projection.steps import Step
from terrace.projection.terms import Term

_METHODS = {
    Limit.JOIN: "join crossJoin lateralJoin union unionAll unionByName intersect exceptAll subtract",
    Limit.FILTER: "filter where limit offset sample sampleBy dropna",
    Limit.AGGREGATE: "groupBy groupby groupingSets agg rollup cube count",
    Limit.GENERATOR: "unpivot melt",
    Limit.DISTINCT: "distinct dropDuplicates drop_duplicates",
    Limit.ORDER: "orderBy sort sortWithinPartitions",
}


def call_job(job: Job, function: Callable[..., object], raw: Step, parameters: Mapping[str, object]) -> Step:
    recorder = Recorder(job.file, job.place)
    try:
        with RECORDER.set(recorder):
            result = function(**{job.inputs[0]: StagingFrame(raw, recorder)}, **parameters)
    except Py4JError, SparkConnectGrpcException:
        raise
    except Exception as error:
        place = recorder.place(reversed(list(walk_tb(error.__traceback__))))
        if isinstance(error, TerraceError):
            error.place = error.place or place
            raise
        raise ProjectError(f"the job raised {type(error).__name__}: {error}", "Correct it.", place) from error
    if not isinstance(result, StagingFrame):
        cause = f"the job returned {type(result).__name__}, not a select of its input."
        raise ProjectError(cause, f"End with `return {job.inputs[0]}.select(...)`.", job.place)
    if job.layer is Layer.STAGING and not result._is_explicit:
        raise Limit.STAR.broken_by("whichever columns the raw table has", job.place)
    return result._step


@dataclass(frozen=True, slots=True)
class StagingFrame:
    """Its own names start with `_` so that they hide no column."""

    _step: Step
    _recorder: Recorder
    _is_explicit: bool = False

    @property
    def columns(self) -> list[str]:
        return list(self._step.columns)

    @property
    def schema(self) -> StructType:
        return StructType([self._step.frame.schema[name] for name in self.columns])

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(field.name, field.dataType.simpleString()) for field in self.schema]

    def select(self, *cols: Column | str | Sequence[Column | str]) -> Self:
        listed = [col for given in cols for col in ([given] if isinstance(given, str | Column) else given)]
        terms: list[Term] = []
        has_star = False
        for col in listed:
            if (col if isinstance(col, str) else spelling(col)) in ("*", "unresolvedstar()"):
                terms += map(self._kept, self.columns)
                has_star = True
            else:
                terms.append(self._term(F.col(col) if isinstance(col, str) else col))
        return replace(self._next(terms), _is_explicit=self._is_explicit or not has_star)

    def selectExpr(self, *expressions: str | Sequence[str]) -> Self:
        listed = [text for given in expressions for text in ([given] if isinstance(given, str) else given)]
        return self.select(*(text if text == "*" else F.expr(text) for text in listed))

    def withColumn(self, colName: str, col: Column) -> Self:
        return self.withColumns({colName: col})

    def withColumns(self, colsMap: Mapping[str, Column]) -> Self:
        made = {name.lower(): self._term(col.alias(name)) for name, col in colsMap.items()}
        return self._next([*({name.lower(): self._kept(name) for name in self.columns} | made).values()])

    def withColumnRenamed(self, existing: str, new: str) -> Self:
        return self.withColumnsRenamed({existing: new})

    def withColumnsRenamed(self, colsMap: Mapping[str, str]) -> Self:
        names = {name.lower(): name for name in self.columns}
        new = {old.lower(): name for old, name in colsMap.items()}
        # Spark ignores a name that it does not know, which would hide a misspelling. Selecting it does not.
        return self._next([self._kept(name, new.get(name.lower())) for name in names | new])

    def drop(self, *cols: Column | str) -> Self:
        dropped = {(col if isinstance(col, str) else spelling(col).strip("`")).lower() for col in cols}
        return self._next([self._kept(name) for name in self.columns if name.lower() not in dropped])

    def transform(self, func: Callable[..., Self], *args: object, **kwargs: object) -> Self:
        return func(self, *args, **kwargs)

    def __getitem__(self, item: str | Column | Sequence[Column | str]) -> Column | Self:
        if isinstance(item, Column):
            raise Limit.FILTER.broken_by("a filter", self._recorder.place())
        return F.col(item) if isinstance(item, str) else self.select(item)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name in self._step.columns or name in self._step.carry:
            return F.col(name)
        if not hasattr(DataFrame, name):
            if self._step.is_open:
                return F.col(name)
            raise self._step.unknown(name, self._recorder.place())
        rule = next((rule for rule, methods in _METHODS.items() if name in methods.split()), Limit.OTHER)
        raise rule.broken_by(f"`{name}`", self._recorder.place())

    def _kept(self, name: str, renamed: str | None = None) -> Term:
        body = f"{quoted(name)} AS {quoted(renamed)}" if renamed else quoted(name)
        lineage = self._step.columns.get(name)
        place = lineage.place if lineage and not renamed else self._recorder.place()
        return Term(body, frozenset([name.lower()]), place)

    def _term(self, column: Column) -> Term:
        text = spelling(column)
        if re.fullmatch(r"\w+", text) and text in self._step.carry:
            return self._kept(text)
        return Term(column, mentions(text), self._recorder.place())

    def _next(self, terms: Sequence[Term]) -> Self:
        conversions = self._recorder.needed_by(terms)
        text_columns = {name.lower() for name, sql_type in self._step.frame.dtypes if "string" in sql_type}
        for term in (*terms, *(conversion.argument for conversion in conversions.values())):
            if isinstance(term.body, Column):
                check_column(spelling(term.body), text_columns, term.place)
        return replace(self, _step=self._step.select(terms, conversions))
