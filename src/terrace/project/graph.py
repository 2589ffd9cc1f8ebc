"""The project as a value: its tables in build order, and where each one lives."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from terrace.errors import ProjectError, suggest
from terrace.project.config import PRODUCTION, Config
from terrace.project.exposures import Exposure
from terrace.project.jobs import Job
from terrace.project.sources import Source
from terrace.project.suites import Check

type Node = Source | Job


@dataclass(frozen=True)
class Project:
    root: Path
    config: Config
    environment: str
    nodes: Mapping[str, Node]
    suites: Mapping[str, tuple[Check, ...]]
    exposures: Mapping[str, Exposure] = field(default_factory=dict)

    @property
    def is_production(self) -> bool:
        return self.environment == PRODUCTION

    @property
    def production(self) -> Project:
        return replace(self, environment=PRODUCTION)

    @property
    def landing_path(self) -> Path:
        return self.root / Path(self.config.locations.landing).expanduser()

    @property
    def warehouse_path(self) -> Path:
        return (self.root / Path(self.config.locations.warehouse).expanduser()).resolve()

    @property
    def runtime_path(self) -> Path:
        """This machine's own files: logs, keys and the state of `terrace up`."""
        return self.root / ".terrace"

    @property
    def sources(self) -> list[Source]:
        return [node for node in self.nodes.values() if isinstance(node, Source)]

    @property
    def jobs(self) -> list[Job]:
        return [node for node in self.nodes.values() if isinstance(node, Job)]

    def node(self, name: str) -> Node:
        """The table that a user named, with or without its database."""
        bare = name.rpartition(".")[2]
        if bare not in self.nodes:
            remedy = suggest(bare, self.nodes, "`terrace ls` lists the tables.")
            raise ProjectError(f"there is no table named {name}.", remedy)
        return self.nodes[bare]

    def database(self, name: str) -> str:
        return name if self.is_production else f"{self.environment}__{name}"

    def database_of(self, node: Node) -> str:
        basis = node.basis if isinstance(node, Job) else None
        return self.database(f"published_reporting__{basis}" if basis else node.layer)

    def qualified_name(self, node: Node) -> str:
        return f"{self.database_of(node)}.{node.name}"

    def compared_with(self, name: str) -> list[str]:
        """The inputs that a table's suite checks it against."""
        return sorted({check.other_table for check in self.suites.get(name, ()) if check.other_table})

    def require_exposed_columns(self, name: str, columns: Collection[str]) -> None:
        for exposure in self.exposures.values():
            exposure.require_columns(name, columns)

    @cached_property
    def readers(self) -> Mapping[str, list[str]]:
        """For each table, the tables that read it."""
        readers: dict[str, list[str]] = {name: [] for name in self.nodes}
        for node in self.nodes.values():
            for name in node.inputs:
                readers[name].append(node.name)
        return readers

    def upstream(self, names: Iterable[str], depth: int | None = None) -> set[str]:
        """The tables, and all that they are built from."""
        return _reach(names, {name: node.inputs for name, node in self.nodes.items()}, depth)

    def downstream(self, names: Iterable[str], depth: int | None = None) -> set[str]:
        """The tables, and all that is built from them."""
        return _reach(names, self.readers, depth)


def _reach(names: Iterable[str], neighbours: Mapping[str, Iterable[str]], depth: int | None) -> set[str]:
    frontier = set(names)
    reached = set(frontier)
    for _ in range(len(neighbours) if depth is None else depth):
        frontier = {neighbour for name in frontier for neighbour in neighbours[name]} - reached
        if not frontier:
            break
        reached |= frontier
    return reached
