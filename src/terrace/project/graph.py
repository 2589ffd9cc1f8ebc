"""The project as a value: its tables in build order, and where each one lives."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from terrace.buckets import SCHEMES, Account, BucketPath
from terrace.errors import ProjectError, suggest
from terrace.project.bases import Policy
from terrace.project.config import PRODUCTION, Config
from terrace.project.exposures import Exposure
from terrace.project.jobs import Job
from terrace.project.metrics import Metric
from terrace.project.roles import Role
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
    bases: Mapping[str, Policy] = field(default_factory=dict)
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    roles: tuple[Role, ...] = ()

    @property
    def is_production(self) -> bool:
        return self.environment == PRODUCTION

    @property
    def production(self) -> Project:
        return replace(self, environment=PRODUCTION)

    @property
    def environments(self) -> list[Project]:
        """The project in each of its environments, production first."""
        names = dict.fromkeys((PRODUCTION, *self.config.environments, self.config.environment))
        return [replace(self, environment=name) for name in names]

    @property
    def landing_path(self) -> Path:
        return self.located(self.config.locations.landing)

    @cached_property
    def warehouse_path(self) -> Path:
        return self.located(self.config.locations.warehouse).resolve()

    @property
    def extracts_path(self) -> Path:
        return self.located(self.config.locations.extracts)

    @property
    def runtime_path(self) -> Path:
        """This machine's own files: logs, and the state of `terrace up`."""
        return self.located(self.config.locations.runtime)

    def located(self, location: str) -> Path:
        if location.startswith(SCHEMES):
            return BucketPath.of(location, Account(**self.config.locations.s3.model_dump()))
        return self.root / Path(location).expanduser()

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
        for reader in self.outside_readers:
            reader.require_columns(name, columns)

    @property
    def outside_readers(self) -> list[Exposure | Metric]:
        return [*self.exposures.values(), *self.metrics.values()]

    def carrying(self, data: str) -> set[str]:
        """The tables that are built from a source which `carries` this data."""
        return self._carriers.get(data, set())

    @cached_property
    def _carriers(self) -> dict[str, set[str]]:
        kinds = {source.declared.carries for source in self.sources if source.declared.carries}
        return {data: self.downstream(s.name for s in self.sources if s.declared.carries == data) for data in kinds}

    @cached_property
    def opt_out_tables(self) -> Mapping[str, frozenset[str]]:
        """For each allow-list, itself and the tables through which an opt-out reaches it.

        Those are the ones that do not carry the data in question or, if all of them do, all.
        """
        found = {}
        for opt_out in (policy.basis.opt_out for policy in self.bases.values()):
            if opt_out and opt_out.allowed in self.nodes:
                behind = self.upstream([opt_out.allowed])
                found[opt_out.allowed] = frozenset((behind - self.carrying(opt_out.data) or behind) | {opt_out.allowed})
        return found

    def bears_opt_outs(self, name: str) -> bool:
        return any(name in tables for tables in self.opt_out_tables.values())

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
