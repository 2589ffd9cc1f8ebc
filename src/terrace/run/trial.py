"""Runs one job on rows that a test gives, and compares the result with the rows that it expects."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, Self

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from terrace.build.context import Context
from terrace.build.derived import compute_of
from terrace.build.fates import KEPT, SUPERSEDED, with_fates
from terrace.build.frames import Fields, schema_of
from terrace.build.outline import Outline
from terrace.build.raw_rows import blank_as_null
from terrace.build.snapshot import followed
from terrace.build.staged_rows import staged_from
from terrace.errors import ProjectError, suggest
from terrace.names import quoted, sql_text
from terrace.plan.request import Request, today
from terrace.project.graph import Project
from terrace.project.jobs import AS_OF, Job
from terrace.warehouse.delta_log import column_field
from terrace.warehouse.ledger import ORIGIN

type Rows = Sequence[Mapping[str, object]]


class Trials:
    def __init__(self, project: Project, spark: SparkSession) -> None:
        self._project, self._spark = project, spark
        self._outline = Outline(Context(project, Request(()), writes=False, session=spark))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._outline.context.__exit__()

    def check(
        self, table: str, given: Mapping[str, Rows], expect: Rows, settings: Mapping[str, Any] | None = None
    ) -> None:
        """An input that is not given is empty, and a column that is left out is null or is not compared."""
        __tracebackhide__ = True
        job, values = self._project.node(table), dict(settings or {})
        if not isinstance(job, Job):
            raise ProjectError(f"{job.name} is a source, and has no code.", "Test its staging job.")
        _require_known(given, job.inputs, f"{job.name} does not read")
        _require_known(values, job.code.parameters, f"{job.name} takes no setting")
        as_of = date.fromisoformat(str(values.pop(AS_OF, today())))
        config = self._project.config.model_copy(update={"settings": self._project.config.settings | values})
        project = replace(self._project, config=config, bases={})
        with Context(project, Request((), as_of=as_of), writes=False, session=self._spark) as context:
            result = self._result(context, job, given)
            shown = list(dict.fromkeys(name for row in expect for name in row)) or result.columns
            _require_known(shown, result.columns, f"{job.name} gives no column")
            grain = [name for name in job.declared.grain if name in result.columns]
            found = result.selectExpr(_as_json(shown), _as_json(grain)).collect()
            wanted = self._frame(expect, StructType([result.schema[name] for name in shown]))
            actual, expected = (
                Counter(row[0] for row in found),
                Counter(r[0] for r in wanted.selectExpr(_as_json(shown)).collect()),
            )
        problems = [f"missing:    {row}" for row in sorted((expected - actual).elements())]
        problems += [f"unexpected: {row}" for row in sorted((actual - expected).elements())]
        problems += [f"the grain repeats: {key}" for key, n in Counter(row[1] for row in found).items() if n > 1]
        if problems:
            raise AssertionError("\n".join([f"{job.name} does not give the expected rows.", *problems]))

    def _result(self, context: Context, job: Job, given: Mapping[str, Rows]) -> DataFrame:
        if job.reads_raw:
            return self._staged(context, job, given.get(job.inputs[0], ()))
        inputs = {name: self._frame(given.get(name, ()), schema_of(self._fields(name))) for name in job.inputs}
        if job.is_snapshot:
            (rows,) = inputs.values()
            projected, _ = followed(context, job, rows, rows.columns)
            return projected.rows.select(*map(quoted, projected.columns))
        return compute_of(context, job, self._outline.key_of)(inputs)

    def _staged(self, context: Context, job: Job, rows: Rows) -> DataFrame:
        """The rows are one file, unless they name their own `_file` and `_delivery_date`."""
        __tracebackhide__ = True
        read = frozenset[str]().union(*(self._outline.sound_shape(job.name).sources or {}).values())
        columns = sorted(read.union(*rows) - ORIGIN.keys())
        origin = {"_file": "given", "_delivery_date": context.request.as_of, "_load": 1, "_pattern": 0, "_delivery": 1}
        schema = schema_of(column_field(n, t) for n, t in (dict.fromkeys(columns, "string") | ORIGIN).items())
        raw = self._frame([{**origin, "_row": number, **row} for number, row in enumerate(rows, 1)], schema)
        raw = raw.selectExpr(*(f"{blank_as_null(quoted(name))} as {quoted(name)}" for name in columns), *ORIGIN)
        staged = staged_from(context, job, raw, columns)
        decided = with_fates(staged.rows, job.declared, "false")
        if job.declared.tolerance is None:
            faults = decided.where(f"_fate != '{SUPERSEDED}'").selectExpr("_row", "inline(_failures)").collect()
            if lines := [f"row {each._row}: {each.column or 'invariant'}: {each.reason}" for each in faults]:
                raise AssertionError("\n".join([f"the gate of {job.name} would refuse these rows.", *lines]))
        return decided.where(f"_fate = '{KEPT}'").select(*map(quoted, staged.sources))

    def _fields(self, name: str) -> Fields:
        if fields := self._outline.sound_shape(name).fields:
            return fields
        raise ProjectError(f"the columns of {name} depend on rows.", f"Build it once: `terrace run +{name}`.")

    def _frame(self, rows: Rows, schema: StructType) -> DataFrame:
        """Values are cast from their text, so a test can write a date or a decimal as a string."""
        _require_known({name for row in rows for name in row}, schema.names, "there is no column")
        cells = [
            f"({', '.join(_literal(row.get(f.name), f.dataType.simpleString()) for f in schema)})"
            for row in rows or [{}]
        ]
        select = ", ".join(f"col{index} as {quoted(name)}" for index, name in enumerate(schema.names, 1))
        union = " union all ".join(f"select inline(array(struct{row}))" for row in cells)
        return self._spark.sql(f"select {select} from ({union}) where {bool(rows)}").coalesce(1)


def _literal(value: object, kind: str) -> str:
    if value is None:
        return f"cast(null as {kind})"
    is_nested = isinstance(value, Mapping | list | tuple)
    text = sql_text(json.dumps(value, default=str) if is_nested else str(value))
    return f"from_json({text}, {sql_text(kind)})" if "<" in kind else f"cast({text} as {kind})"


def _as_json(columns: Sequence[str]) -> str:
    options = "map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
    return f"to_json(struct({', '.join(map(quoted, columns))}), {options})"


def _require_known(names: Iterable[str], known: Collection[str], cause: str) -> None:
    for name in names:
        if name not in known:
            raise ProjectError(f"{cause} {name}.", suggest(name, known, f"There are: {', '.join(known)}."))
