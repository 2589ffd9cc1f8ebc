"""The stored state of a project's tables, read once for a plan."""

from dataclasses import dataclass, field

from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.project.sources import Source
from terrace.warehouse.ledger import Ledger
from terrace.warehouse.state import Content, TableState
from terrace.warehouse.store import Store, load_ledger, table_store


@dataclass(slots=True)
class Known:
    """The `lent` tables are read from production."""

    project: Project
    lent: frozenset[str] = frozenset()
    _tables: dict[str, TableState | None] = field(default_factory=dict)
    _ledgers: dict[str, Ledger] = field(default_factory=dict)
    _contents: dict[str, Content] = field(default_factory=dict)

    def job(self, name: str) -> Job:
        job = self.project.nodes[name]
        assert isinstance(job, Job)
        return job

    def source_of(self, staging: Job) -> Source:
        source = self.project.nodes[staging.inputs[0]]
        assert isinstance(source, Source)
        return source

    def store(self, name: str) -> Store[TableState]:
        return table_store(self.project.production if name in self.lent else self.project, self.job(name))

    def table(self, name: str) -> TableState | None:
        if name not in self._tables:
            self._tables[name] = self.store(name).load()
        return self._tables[name]

    def is_readable(self, name: str) -> bool:
        return name in self.project.nodes and (state := self.table(name)) is not None and state.withdrawn is None

    def built(self, name: str) -> TableState:
        state = self.table(name)
        assert state is not None
        return state

    def content(self, name: str) -> Content:
        if name not in self._contents:
            self._contents[name] = self.built(name).content
        return self._contents[name]

    def ledger(self, source: Source) -> Ledger:
        if source.name not in self._ledgers:
            self._ledgers[source.name] = load_ledger(self.project, source)
        return self._ledgers[source.name]

    def forget(self, name: str) -> None:
        for cache in (self._tables, self._ledgers, self._contents):
            cache.pop(name, None)
