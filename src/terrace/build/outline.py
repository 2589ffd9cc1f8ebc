"""Each table's columns, and what they are made from, by the code as it is now. No row is read."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from terrace.build.context import Context
from terrace.build.derived import compute_of
from terrace.build.frames import Fields, fields_of, no_rows
from terrace.build.plan_text import inputs_of_value, inputs_read
from terrace.build.probe import Probe, TableColumn, has_read_rows, probe
from terrace.build.raw_rows import raw_columns
from terrace.build.snapshot import followed
from terrace.build.staged_rows import staged_rows
from terrace.errors import ProjectError
from terrace.names import quoted
from terrace.project.jobs import Job
from terrace.project.layers import Layer
from terrace.project.sources import Source
from terrace.spark.failures import explain
from terrace.warehouse.delta_log import column_field
from terrace.warehouse.store import table_store

type Use = Literal["value", "rows"]
"""A column goes into the value, or only decides which rows there are, as a filter or a key does."""


@dataclass(frozen=True, slots=True)
class Shape:
    """A job that is wrong has a `mistake`, and one that `reads_early` cannot be followed without data.

    Either has the `fields` that it was last built with, if any.
    """

    fields: Fields
    sources: Mapping[str, frozenset[str]] | None = None
    probe: Probe | None = None
    mistake: ProjectError | None = None
    reads_early: bool = False

    @property
    def columns(self) -> list[str]:
        return [field["name"] for field in self.fields]


@dataclass(slots=True)
class Outline:
    context: Context
    _shapes: dict[str, Shape] = field(default_factory=dict)
    _uses: dict[TableColumn, dict[TableColumn, Use]] = field(default_factory=dict)

    def shape(self, name: str) -> Shape:
        if name not in self._shapes:
            node = self.context.project.nodes[name]
            self._shapes[name] = self._of_source(node) if isinstance(node, Source) else self._of_job(node)
        return self._shapes[name]

    def sound_shape(self, name: str) -> Shape:
        """Raises for a mistake in the job, or in one that it is built from."""
        project = self.context.project
        reached = project.upstream([name])
        for shape in (self.shape(each) for each in project.nodes if each in reached):
            if shape.mistake:
                raise shape.mistake
        return self.shape(name)

    def uses(self, job: Job, column: str) -> dict[TableColumn, Use]:
        """The input columns that a column depends on. Where that cannot be told, all of them."""
        if (job.name, column) not in self._uses:
            self._uses[job.name, column] = self._find_uses(job, column)
        return self._uses[job.name, column]

    def stored(self, job: Job) -> Fields:
        """The columns that the table has now: in production, or else in this environment."""
        project = self.context.project
        state = table_store(project.production, job).load() or table_store(project, job).load()
        return state.fields if state else ()

    def _of_source(self, source: Source) -> Shape:
        ledger = self.context.known.ledger(source)
        names = raw_columns(source, ledger) if ledger.columns else []
        return Shape(tuple(column_field(name, "string") for name in names))

    def _of_job(self, job: Job) -> Shape:
        inputs = {name: self.shape(name).fields for name in job.inputs}
        if job.layer is not Layer.STAGING and not all(inputs.values()):
            return Shape(self.stored(job))
        try:
            return self._follow(job, inputs)
        except Exception as error:
            if has_read_rows(error):
                return Shape(self.stored(job), reads_early=True)
            problem = explain(error, self.context.project.root, job.file)
            if not isinstance(problem, ProjectError):
                raise problem from None
        return Shape(self.stored(job), mistake=problem)

    def _follow(self, job: Job, inputs: Mapping[str, Fields]) -> Shape:
        context = self.context
        if job.layer is Layer.STAGING:
            staged = staged_rows(context, job, ())
            return Shape(staged.fields, staged.sources)
        if job.is_snapshot:
            (given,) = inputs.values()
            projected, fields = followed(context, job, no_rows(context.spark, given), [f["name"] for f in given])
            return Shape(fields, projected.sources)
        asked = probe(context.spark, compute_of(context, job), inputs, context.scratch)
        return Shape(fields_of(job, asked.rows.schema), probe=asked)

    def _find_uses(self, job: Job, column: str) -> dict[TableColumn, Use]:
        shape = self.shape(job.name)
        if shape.mistake:
            # A job that still names a dropped column can be followed as it was before.
            inputs = {name: self._with_dropped(name) for name in job.inputs}
            with suppress(Exception):
                shape = self._follow(job, inputs)
        if shape.probe and column in shape.columns:
            plan = shape.probe.logical_plan(f"array({quoted(column)}) as _result")
            value = inputs_of_value(plan)
            return {shape.probe.columns[name]: "value" if name in value else "rows" for name in inputs_read(plan)}
        if shape.sources is not None:
            deciding = shape.columns if job.is_snapshot else [*job.declared.grain, *job.declared.slice]
            uses: dict[TableColumn, Use] = {
                (job.inputs[0], name): "rows" for each in deciding for name in shape.sources.get(each, ())
            }
            return uses | {(job.inputs[0], name): "value" for name in shape.sources.get(column, ())}
        return {(name, field["name"]): "value" for name in job.inputs for field in self._with_dropped(name)}

    def _with_dropped(self, name: str) -> Fields:
        shape, node = self.shape(name), self.context.project.nodes[name]
        stored = self.stored(node) if isinstance(node, Job) else ()
        return (*shape.fields, *(field for field in stored if field["name"] not in shape.columns))
