"""A Delta table together with its state. The two change as one, whenever a crash comes.

The next state is written first and names its commit. It counts only once the log holds that commit.
"""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from terrace.errors import ProjectError
from terrace.project.graph import Node, Project
from terrace.project.jobs import Job
from terrace.project.sources import Source
from terrace.warehouse import layout
from terrace.warehouse.delta_log import Commit, DeltaLog
from terrace.warehouse.durable import move_file, remove, replace_file
from terrace.warehouse.format import require_known_format
from terrace.warehouse.ledger import Ledger
from terrace.warehouse.state import Extracted, Record, Refusal, Stored, TableState, Waiver

PRIVATE = "_terrace"
_WAIVERS = TypeAdapter(tuple[Waiver, ...])


@dataclass(frozen=True, slots=True)
class Store[State: Stored]:
    folder: Path
    model: type[State]

    @property
    def log(self) -> DeltaLog:
        return DeltaLog(self.folder)

    def load(self) -> State | None:
        """The state of the table's current version, or None if there is none or the table no longer matches it."""
        state = self.recorded()
        if state is None:
            return None
        if self.log.holds(state.version, state.commit_id) and not self.log.entry(state.version + 1).exists():
            return state
        # A vacuum or a new property is another tool's commit, but leaves the rows alone.
        is_same = self.log.latest_version() >= 0 and self.log.live_files() == {f.path for f in state.files}
        return state if is_same else None

    def save(self, state: State) -> None:
        """Records a change that leaves the Delta table as it is."""
        self._recover()
        replace_file(self._file("state"), state.model_dump_json())

    def commit(self, state: State, commit: Commit, drafts: Mapping[str, Path]) -> State:
        """Moves `drafts` to their paths in the table, and makes the commit and its state current."""
        self._recover()
        version = self.log.latest_version() + 1
        state = state.model_copy(update={"version": version, "commit_id": commit.id})
        replace_file(self._file("next"), state.model_dump_json())
        for path, draft in drafts.items():
            move_file(draft, self.folder / path)
        self.log.write(version, commit)
        self._file("next").replace(self._file("state"))
        self.log.checkpoint(version)
        current = {self.folder / file.path for file in state.side_files}
        for earlier in set((self.folder / PRIVATE).glob("*.parquet")) - current:
            earlier.unlink()
        return state

    @contextmanager
    def drafts(self) -> Iterator[Path]:
        """A folder for files that no reader sees. Whatever is not committed goes with it."""
        folder = self.folder / PRIVATE / "drafts"
        # Whoever may read the table may not read a refused candidate, or the values in a verdict.
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _discard(folder)
        try:
            yield folder / uuid.uuid4().hex
        finally:
            _discard(folder)

    @property
    def refusal(self) -> Refusal | None:
        return self._read("refusal", Refusal)

    def set_refusal(self, refusal: Refusal | None) -> None:
        if refusal:
            replace_file(self._file("refusal"), refusal.model_dump_json())
        else:
            self._file("refusal").unlink(missing_ok=True)

    @property
    def waivers(self) -> tuple[Waiver, ...]:
        path = self._file("waivers")
        return _WAIVERS.validate_json(path.read_bytes()) if path.exists() else ()

    def add_waivers(self, *waivers: Waiver) -> None:
        replace_file(self._file("waivers"), _WAIVERS.dump_json((*self.waivers, *waivers)).decode())

    @property
    def extracted(self) -> Extracted:
        return self._read("extracted", Extracted) or Extracted()

    def set_extracted(self, extracted: Extracted) -> None:
        replace_file(self._file("extracted"), extracted.model_dump_json())

    def _file(self, name: str) -> Path:
        return self.folder / PRIVATE / f"{name}.json"

    def _read[Model: Record](self, name: str, model: type[Model]) -> Model | None:
        try:
            return TypeAdapter(model).validate_json(self._file(name).read_bytes())
        except FileNotFoundError, ValidationError:
            return None

    def recorded(self) -> State | None:
        """What terrace last wrote, whatever has happened to the table since."""
        require_known_format(self.folder.parents[1])
        pending = self._read("next", self.model)
        if pending and self.log.holds(pending.version, pending.commit_id):
            return pending
        return self._read("state", self.model)

    def _recover(self) -> None:
        pending = self._read("next", self.model)
        if pending is None:
            return
        if self.log.holds(pending.version, pending.commit_id):
            self._file("next").replace(self._file("state"))
            return
        for path in {file.path for file in pending.files} - self.log.live_files():
            (self.folder / path).unlink(missing_ok=True)
        self._file("next").unlink()


def _discard(drafts: Path) -> None:
    # A cancelled Spark task may still be writing there, and the next build clears what is left.
    with suppress(OSError):
        remove(drafts)


def table_store(project: Project, job: Job) -> Store[TableState]:
    return Store(layout.table_folder(project, job), TableState)


def lake_store(project: Project, source: Source) -> Store[Ledger]:
    return Store(layout.lake_folder(project, source), Ledger)


def store_of(project: Project, node: Node) -> Store[TableState] | Store[Ledger]:
    return lake_store(project, node) if isinstance(node, Source) else table_store(project, node)


def load_ledger(project: Project, source: Source) -> Ledger:
    store = lake_store(project, source)
    ledger = store.load()
    if ledger is None and store.log.latest_version() >= 0:
        raise ProjectError(
            "the lake table no longer matches its ledger of deliveries, so something else has changed one of them.",
            "Undo that change with Delta's RESTORE, or restore the whole folder from a backup.",
            str(store.folder),
        )
    return ledger or Ledger()
