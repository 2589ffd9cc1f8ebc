"""Follows a column through the graph, both ways, and says who a change to it would break."""

from collections.abc import Iterator
from dataclasses import dataclass

from terrace.build.frames import Fields, type_names
from terrace.build.outline import Outline, Use
from terrace.build.probe import TableColumn
from terrace.project.exposures import Exposure
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.project.layers import Layer


@dataclass(frozen=True, slots=True)
class Link:
    """`use` is "value" only if every step of the way is."""

    column: TableColumn
    use: Use


def upstream(outline: Outline, start: TableColumn) -> list[Link]:
    """Nearest first. The columns that decide rows are given for each step, and not followed further."""
    project, found = outline.context.project, dict[TableColumn, Use]({start: "value"})
    for job in reversed(project.jobs):
        for (table, column), use in list(found.items()):
            if table == job.name and use == "value":
                for source, how in sorted(outline.uses(job, column).items()):
                    found[source] = "value" if "value" in (how, found.get(source)) else "rows"
    return [Link(column, use) for column, use in found.items() if column != start]


def downstream(outline: Outline, start: TableColumn) -> list[Link]:
    project, found = outline.context.project, dict[TableColumn, Use]({start: "value"})
    for job in project.jobs:
        if any(table in job.inputs for table, _ in found):
            for column in outline.shape(job.name).columns:
                if ways := [(how, found[each]) for each, how in outline.uses(job, column).items() if each in found]:
                    found[job.name, column] = "value" if ("value", "value") in ways else "rows"
    return [Link(column, use) for column, use in found.items() if column != start]


def consumers(project: Project, start: TableColumn, reached: list[Link]) -> tuple[list[Job], list[Exposure]]:
    """The published tables and the exposures that have a column, or one that it reaches."""
    columns = [start, *(link.column for link in reached)]
    tables = {table for table, _ in columns}
    published = [job for job in project.jobs if job.layer is Layer.PUBLISHED and job.name in tables]
    return published, [each for each in project.exposures.values() if any(each.uses(*column) for column in columns)]


def column_changes(before: Fields, after: Fields) -> dict[str, str]:
    """What becomes of each column that is dropped or retyped."""
    old, new = type_names(before), type_names(after)
    return {
        name: f"changes from {kind} to {new[name]}" if name in new else "is dropped"
        for name, kind in old.items()
        if new.get(name) != kind
    }


def breaking_changes(outline: Outline, job: Job, before: Fields, after: Fields) -> Iterator[str]:
    project, changes = outline.context.project, column_changes(before, after)
    reached = project.downstream([job.name] if changes else [])
    is_exposed = any(reached & exposure.reads.keys() for exposure in project.exposures.values())
    if is_exposed or any(project.nodes[name].layer is Layer.PUBLISHED for name in reached):
        for name, change in changes.items():
            published, exposures = consumers(project, (job.name, name), downstream(outline, (job.name, name)))
            affected = [f"{project.qualified_name(each)} ({each.declared.consumer})" for each in published]
            affected += map(str, exposures)
            if affected:
                yield f"breaking change: {job.name}.{name} {change}, and it reaches {'; '.join(affected)}."
