"""`jobs/gold/semantic/`: agreed metrics, each defined once over a reporting table."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import sqlglot
from pydantic import Field, RootModel, model_validator
from sqlglot import exp

from terrace.errors import ProjectError, suggest
from terrace.project.config import Name
from terrace.project.documents import Declared, Words, read_document
from terrace.rulebook import Rule

SEMANTIC = "semantic"
SEMANTIC_FOLDER = f"jobs/gold/{SEMANTIC}"


class _Metric(Declared):
    description: str
    measure: str | None = None
    numerator: str | None = None
    denominator: str | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (bool(self.measure), bool(self.numerator)) not in ((True, False), (False, True)) or (
            bool(self.numerator) != bool(self.denominator)
        ):
            raise ValueError("give a `measure`, or else a `numerator` and a `denominator`")
        return self


class _Table(Declared):
    time: str
    snapshot: bool
    dimensions: Words = ()
    metrics: dict[Name, _Metric] = Field(min_length=1)


@dataclass(frozen=True, slots=True)
class Metric:
    """`sql` is an aggregate over `reads`. A snapshot's table states the whole of something again at each time."""

    name: str
    description: str
    place: str
    table: str
    sql: str
    reads: frozenset[str]
    dimensions: tuple[str, ...]
    time: str
    is_snapshot: bool

    def require_columns(self, table: str, columns: Collection[str]) -> None:
        for column in sorted(self.lacks(columns)) if table == self.table else ():
            cause = f"the metric {self.name} reads {column}, which {table} does not have."
            remedy = suggest(column, columns, "Keep the column, or change the metric.")
            raise Rule.REFERENCES.broken(cause, remedy, self.place)

    def lacks(self, columns: Collection[str]) -> set[str]:
        return {*self.reads, *self.dimensions, self.time}.difference(columns)


def read_metrics(root: Path, path: Path) -> Iterator[Metric]:
    document = read_document(root, path)
    for table, declared in document.validate(RootModel[dict[Name, _Table]]).root.items():
        measures = {name: each.measure for name, each in declared.metrics.items() if each.measure}
        for name, metric in declared.metrics.items():
            place = document.place(table, "metrics", name)
            parts = [measures.get(sql, sql) for sql in (metric.measure, metric.numerator, metric.denominator) if sql]
            reads = frozenset().union(*(_columns_of(sql, place) for sql in parts))
            # The line breaks end a trailing comment.
            sql = f"({parts[0]}\n)" if metric.measure else f"try_divide(({parts[0]}\n), ({parts[1]}\n))"
            dimensions = tuple(dict.fromkeys(each for each in declared.dimensions if each != declared.time))
            yield Metric(
                name, metric.description, place, table, sql, reads, dimensions, declared.time, declared.snapshot
            )


def _columns_of(sql: str, place: str) -> set[str]:
    remedy = "Write one aggregate of the table's columns, such as sum(amount)."
    try:
        (tree,) = sqlglot.parse(sql, read="spark")
    except sqlglot.errors.SqlglotError, ValueError:
        tree = None
    if tree is None or tree.find(exp.Select, exp.Window, exp.Alias) or not tree.find(exp.AggFunc, exp.Anonymous):
        raise ProjectError(f"`{sql}` is not an aggregate.", remedy, place)
    return {column.parts[0].name for column in tree.find_all(exp.Column)}
