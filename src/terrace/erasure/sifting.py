"""Rewrites the files of a stored table without a person's rows."""

import uuid
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from terrace.erasure.finding import Finding, lake_columns
from terrace.plan.arrivals import feed_of
from terrace.warehouse import parquet
from terrace.warehouse.commits import lake_commit, table_commit
from terrace.warehouse.erased import Sieve
from terrace.warehouse.ledger import Ledger
from terrace.warehouse.state import DataFile, TableState
from terrace.warehouse.store import Store

type Finder = Callable[[pa.RecordBatch], pa.Array]


def sift_lake(store: Store[Ledger], sieve: Sieve | None, values: Collection[str], run_id: str) -> int:
    """A table whose source is gone has no sieve, so any row that has one of the `values` goes."""
    before = store.load()
    if before is None:
        return 0
    deliveries, erased, ragged = {d.id: d for d in before.deliveries}, Counter[int](), Counter[int]()
    totals = {id: list(delivery.erased_totals) for id, delivery in deliveries.items()}

    def finder(batch: pa.RecordBatch) -> pa.Array:
        columns = lake_columns(before, batch)
        if sieve is None:
            return _holding(batch, {c.physical: values for c in before.columns if c.physical in batch.schema.names})
        return sieve.finds(columns, batch["_unparsed"])

    def note(theirs: pa.RecordBatch) -> None:
        erased.update(ids := theirs["_delivery"].to_pylist())
        ragged.update(theirs["_delivery"].filter(theirs["_unparsed"].is_valid()).to_pylist())
        for delivery in map(deliveries.__getitem__, set(ids)):
            if sieve and delivery.status != "accepted" and (feed := feed_of(sieve.source, delivery)):
                own = pc.equal(theirs["_delivery"], delivery.id)
                totals[delivery.id] += sieve.totals(feed.control, lake_columns(before, theirs), own)

    with store.drafts() as folder:
        drafts: dict[str, Path] = {}
        files = [
            new for file in before.files if (new := _sifted(store.folder, file, finder, folder, drafts, note)).rows
        ]
        if not erased:
            return 0
        changed = (
            d.model_copy(
                update={
                    "rows": d.rows - erased[id],
                    "unparsed_rows": d.unparsed_rows - ragged[id],
                    "erased": d.erased + erased[id],
                    "erased_totals": tuple(totals[id]),
                }
            )
            for id, d in deliveries.items()
        )
        after = before.with_deliveries(changed).model_copy(update={"files": tuple(files), "last_erasure": run_id})
        store.commit(after, lake_commit(before, after, "", run_id), drafts)
    return erased.total()


def sift_table(store: Store[TableState], finding: Finding, masked: Callable[[set[str]], set[str]], run_id: str) -> int:
    """For a table that cannot be rebuilt. With no column that identifies people, any of theirs gives a row away."""
    before = store.load()
    if before is None:
        return 0
    own, links = finding.ids[finding.kind], set[str]().union(*(v for k, v in finding.ids.items() if k != finding.kind))
    keys = {name: mark for name, mark in before.marks.columns.items() if mark.identifies}
    sought = {
        name: masked(links if mark.is_link else own) for name, mark in keys.items() if mark.identifies == finding.kind
    }
    if not keys:
        sought = {field["name"]: masked(own | links) for field in before.fields if field["type"] == "string"}
        sought |= dict.fromkeys(before.marks.personal, masked(own | links | finding.details))
    with store.drafts() as folder:
        drafts: dict[str, Path] = {}

        def sifted(files: Collection[DataFile]) -> tuple[DataFile, ...]:
            rewritten = (_sifted(store.folder, f, lambda batch: _holding(batch, sought), folder, drafts) for f in files)
            return tuple(file for file in rewritten if file.rows)

        staged = before.staged.model_copy(update={"rejected": sifted(before.side_files)})
        after = before.model_copy(update={"files": sifted(before.files), "staged": staged})
        if after == before:
            return 0
        # The verdicts were on other rows, so the next run judges the table again.
        after = after.model_copy(update={"verdicts": (), "suite": ""})
        store.commit(after, table_commit(before, after, {file.path for file in before.files}, run_id), drafts)
    return before.rows - after.rows


def _holding(batch: pa.RecordBatch, sought: Mapping[str, Collection[str]]) -> pa.Array:
    found = (
        pc.is_in(pc.utf8_trim_whitespace(batch[name].cast(pa.string())), pa.array(list(values), pa.string()))
        for name, values in sought.items()
        if not pa.types.is_nested(batch[name].type)
    )
    return reduce(pc.or_, found, pa.repeat(False, len(batch)))


def _sifted(
    home: Path,
    file: DataFile,
    finder: Finder,
    folder: Path,
    drafts: dict[str, Path],
    note: Callable[[pa.RecordBatch], None] = lambda _: None,
) -> DataFile:
    """The file as it is if none of its rows is found, or else a new one, which is added to the `drafts`."""
    with parquet.opened(home / file.path) as rows:
        found = [finder(batch) for batch in rows.iter_batches()]
        if not (count := sum(each.true_count for each in found)):
            return file
        draft = folder / f"{uuid.uuid4().hex}.parquet"
        with parquet.writer(draft, rows.schema_arrow) as writer:
            for batch, theirs in zip(rows.iter_batches(), found, strict=True):
                note(batch.filter(theirs))
                writer.write_batch(batch.filter(pc.invert(theirs)))
    path = str(PurePosixPath(file.path).with_name(draft.name))
    if count < file.rows:
        drafts[path] = draft
    # Digests need only differ from the old ones, so that whatever reads the table is stale.
    days = {day: (rows, high + count, low) for day, (rows, high, low) in file.days.items()}
    return file.model_copy(update={"path": path, "rows": file.rows - count, "days": days, "measures": {}})
