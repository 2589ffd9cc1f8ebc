"""A job as Spark sees it, and a column's lineage, as text."""

from collections.abc import Iterator

from terrace.build.context import Context
from terrace.build.frames import type_names
from terrace.build.lineage import consumers, downstream, upstream
from terrace.build.outline import Outline
from terrace.errors import ProjectError, suggest
from terrace.names import quoted
from terrace.plan.logic import parameters_of
from terrace.project.jobs import Job
from terrace.projection.sql_values import with_values


def compiled(outline: Outline, table: str) -> str:
    """A SQL job with its settings and inputs filled in, or else the job's optimised plan."""
    context, node = outline.context, outline.context.project.node(table)
    shape = outline.sound_shape(node.name)
    if not isinstance(node, Job):
        return f"-- A view of {', '.join(node.origins)}"
    if node.code.query is not None:
        query = with_values(node.code.query, parameters_of(context.project, node, context.request.as_of)).strip()
        steps = ",\n".join(f"{name} as (select * from {_full_name(context, name)})" for name in node.code.tables)
        note = "-- terrace makes each cast strict, and applies the header.\n" * (node.reads_raw or node.is_snapshot)
        note += "-- terrace applies the basis's policy to its inputs and its result.\n" * bool(node.policy)
        return f"{note}with {steps}\nselect * from (\n{query}\n)"
    if shape.probe:
        return shape.probe.readable_plan()
    if shape.sources is None:
        raise ProjectError("the job's plan depends on rows.", f"`terrace show {node.name}` runs it.", node.place)
    return f"Project, with strict conversions\n+- Relation {_full_name(context, node.inputs[0])}"


def columns_of(outline: Outline, table: str) -> Iterator[tuple[str, str, str]]:
    """Each column's name and type, and the input columns that go into its value."""
    node = outline.context.project.node(table)
    for name, kind in type_names(outline.sound_shape(node.name).fields).items():
        uses = outline.uses(node, name) if isinstance(node, Job) else {}
        yield name, kind, ", ".join(sorted(".".join(column) for column, use in uses.items() if use == "value"))


def lineage_of(outline: Outline, table: str, column: str) -> Iterator[tuple[str, str, str, str]]:
    """Rows of direction, table, column and use."""
    project = outline.context.project
    start = (project.node(table).name, column)
    columns = outline.sound_shape(start[0]).columns
    if columns and column not in columns:
        raise ProjectError(
            f"{start[0]} has no column {column}.", suggest(column, columns, f"It has {', '.join(columns)}.")
        )
    after = downstream(outline, start)
    for direction, links in (("comes from", upstream(outline, start)), ("goes to", after)):
        for link in links:
            yield direction, project.qualified_name(project.nodes[link.column[0]]), link.column[1], link.use
    published, exposures = consumers(project, start, after)
    for job in published:
        yield "consumer", project.qualified_name(job), "", job.declared.consumer or ""
    for exposure in exposures:
        yield "exposure", exposure.name, "", exposure.owner


def _full_name(context: Context, name: str) -> str:
    project = context.project.production if name in context.known.lent else context.project
    return ".".join(map(quoted, project.qualified_name(project.nodes[name]).split(".")))
