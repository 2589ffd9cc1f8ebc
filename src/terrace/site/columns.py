"""Each job's columns and what they are made from, kept between commands because only Spark can tell."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from terrace.fingerprint import fingerprint
from terrace.plan.logic import own_logic_of
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.warehouse.durable import replace_file
from terrace.warehouse.state import Mark, Record


class Column(Record):
    """`sources` are columns of its inputs, as `table.column`."""

    name: str
    type: str
    sources: tuple[str, ...] = ()
    mark: Mark = Mark()


class Traced(Record):
    made_from: str
    columns: tuple[Column, ...]


_CACHE = TypeAdapter(dict[str, Traced])


def versions_of(project: Project) -> dict[str, str]:
    """For each table, a digest of its own declaration and code, and of all that is behind it."""
    found: dict[str, str] = {}
    for name, node in project.nodes.items():
        logic = (own_logic_of(project, node), node.schema and node.schema.columns) if isinstance(node, Job) else None
        found[name] = fingerprint(node.declared.model_dump(), logic, [found[each] for each in node.inputs])
    return found


def load_traced(project: Project) -> dict[str, Traced]:
    """Those that are still true."""
    try:
        traced = _CACHE.validate_json(_cache_file(project).read_bytes())
    except FileNotFoundError, ValidationError:
        return {}
    versions = versions_of(project)
    return {name: each for name, each in traced.items() if versions.get(name) == each.made_from}


def save_traced(project: Project, traced: dict[str, Traced]) -> None:
    replace_file(_cache_file(project), _CACHE.dump_json(traced, exclude_defaults=True).decode())


def _cache_file(project: Project) -> Path:
    return project.runtime_path / "columns.json"
