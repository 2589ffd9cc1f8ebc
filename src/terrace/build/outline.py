"""Each table's columns, and what they are made from, by the code as it is now. No row is read."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Literal

from terrace.build.context import Context
from terrace.build.frames import Fields
from terrace.build.marks import marks_of, source_marks
from terrace.build.plan_text import inputs_of_value, inputs_read
from terrace.build.probe import TableColumn, has_read_rows
from terrace.build.raw_rows import raw_columns
from terrace.build.shape import Shape, shape_of
from terrace.errors import ProjectError
from terrace.names import quoted
from terrace.project.jobs import Job
from terrace.project.sources import Source
from terrace.spark.failures import explain
from terrace.warehouse.delta_log import column_field
from terrace.warehouse.state import Marks
from terrace.warehouse.store import table_store

type Use = Literal["value", "rows"]
"""A column goes into the value, or only decides which rows there are, as a filter or a key does."""


@dataclass(slots=True)
class Outline:
    context: Context
    _shapes: dict[str, Shape] = field(default_factory=dict)
    _marks: dict[str, Marks] = field(default_factory=dict)
    _uses: dict[TableColumn, dict[TableColumn, Use]] = field(default_factory=dict)

    def shape(self, name: str) -> Shape:
        if name not in self._shapes:
            node = self.context.project.nodes[name]
            self._shapes[name] = self._of_source(node) if isinstance(node, Source) else self._of_job(node)
        return self._shapes[name]

    def prepare(self, names: Iterable[str]) -> None:
        """Finds many shapes at once, as each spends most of its time waiting for Spark."""
        project = self.context.project
        order = TopologicalSorter({name: project.nodes[name].inputs for name in project.upstream(names)})
        order.prepare()
        with ThreadPoolExecutor(project.config.spark.threads) as pool:
            while ready := order.get_ready():
                list(pool.map(self.shape, ready))
                order.done(*ready)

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

    def marks(self, name: str) -> Marks:
        if name not in self._marks:
            node, shape = self.context.project.nodes[name], self.shape(name)
            if isinstance(node, Source):
                self._marks[name] = source_marks(node, shape.columns)
            else:
                self._marks[name] = marks_of(node, shape, {each: self.marks(each) for each in node.inputs})
        return self._marks[name]

    def key_of(self, name: str) -> str | None:
        return self.marks(name).key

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
        if not job.reads_raw and not all(inputs.values()):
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
        return shape_of(self.context, job, inputs, self.key_of)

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
