"""Takes a table's rows out of reach, where its last good version may not stay."""

from pathlib import Path

from terrace.warehouse.commits import table_commit
from terrace.warehouse.durable import remove
from terrace.warehouse.state import Extracted, TableState
from terrace.warehouse.store import Store


def withdraw_table(store: Store[TableState], extracts: Path, reason: str, run_id: str) -> None:
    """The table keeps its columns and its contract. Its next build starts from nothing."""
    remove_extracts(store, extracts)
    before = store.load() or store.recorded() or TableState()
    if before.fields and (before.withdrawn is None or store.load() is None):
        kept = {name: getattr(before, name) for name in ("fields", "grain", "marks", "properties", "contract")}
        after = TableState(withdrawn=reason, **kept)
        store.commit(after, table_commit(before, after, store.log.live_files(), run_id), {})
    store.log.forget_history()


def remove_extracts(store: Store[TableState], extracts: Path) -> None:
    for path in (extracts / name for name in store.extracted.paths):
        remove(path)
    if store.extracted.paths:
        store.set_extracted(Extracted())
