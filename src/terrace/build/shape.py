"""A job's columns, and what each is made from, given its inputs' columns. No row is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from terrace.build.context import Context
from terrace.build.derived import compute_of
from terrace.build.frames import Fields, fields_of, no_rows
from terrace.build.plan_text import flows_of
from terrace.build.probe import Probe, TableColumn, probe
from terrace.build.screening import Keys
from terrace.build.snapshot import followed
from terrace.build.staged_rows import staged_rows
from terrace.errors import ProjectError
from terrace.project.jobs import FATE, Job
from terrace.warehouse.delta_log import column_field


@dataclass(frozen=True, slots=True)
class Origin:
    """The input columns that go into a column's value, those that it could show, and those that it is a copy of."""

    values: frozenset[TableColumn] = frozenset()
    shown: frozenset[TableColumn] = frozenset()
    copied: frozenset[TableColumn] = frozenset()


@dataclass(frozen=True, slots=True)
class Shape:
    """A job that is wrong has a `mistake`, and one that `reads_early` cannot be followed without data.

    Either has the `fields` that it was last built with, if any. A job over the single rows of one `table` has
    `sources`, and any other a `probe`.
    """

    fields: Fields
    sources: Mapping[str, frozenset[str]] | None = None
    table: str = ""
    copies: Mapping[str, str] = field(default_factory=dict)
    probe: Probe | None = None
    mistake: ProjectError | None = None
    reads_early: bool = False

    @property
    def columns(self) -> list[str]:
        return [field["name"] for field in self.fields]

    def origins(self) -> dict[str, Origin]:
        """Empty where the job cannot be followed."""
        if asked := self.probe:

            def named(inputs: Iterable[str]) -> frozenset[TableColumn]:
                return frozenset(asked.columns[name] for name in inputs)

            flows = zip(self.columns, flows_of(asked.logical_plan(), len(self.fields)), strict=True)
            return {name: Origin(named(flow.values), named(flow.shown), named(flow.copied)) for name, flow in flows}
        if self.sources is None:
            return {}
        read = {name: frozenset((self.table, each) for each in self.sources.get(name, ())) for name in self.columns}
        return {name: Origin(own, own, own if name in self.copies else frozenset()) for name, own in read.items()}


def shape_of(context: Context, job: Job, inputs: Mapping[str, Fields], keys: Keys) -> Shape:
    table = job.inputs[0]
    if job.reads_raw:
        staged = staged_rows(context, job, ())
        return Shape(staged.fields, staged.sources, table, staged.copies)
    if job.companion == "fates":
        given, names = {field["name"]: field for field in inputs[table]}, job.declared.grain[:-1]
        fields = (*map(given.__getitem__, names), column_field(FATE, "string"), column_field("rows", "long"))
        return Shape(fields, {name: frozenset([name]) for name in names}, table, dict.fromkeys(names, ""))
    if job.is_snapshot:
        names = tuple(field["name"] for field in inputs[table])
        projected, fields = followed(context, job, no_rows(context.spark, inputs[table]), names)
        return Shape(fields, projected.sources, table, projected.copies)
    asked = probe(context.spark, compute_of(context, job, keys), inputs, context.scratch)
    return Shape(fields_of(job, asked.rows.schema), probe=asked)
