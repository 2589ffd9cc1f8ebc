"""Where a person is: in which lake files and landing files, and under which other values."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from terrace.errors import ProjectError, suggest
from terrace.formats.blocks import UnreadableFile
from terrace.formats.read import read_file
from terrace.names import raw_view_names
from terrace.plan.arrivals import landed_files
from terrace.project.graph import Project
from terrace.project.sources import Source
from terrace.warehouse import parquet
from terrace.warehouse.erased import Columns, Sieve, digests_of, recorded_digests
from terrace.warehouse.layout import own_lake_folder
from terrace.warehouse.ledger import Ledger
from terrace.warehouse.mask_key import mask_key
from terrace.warehouse.store import Store, load_ledger


@dataclass(slots=True)
class Finding:
    """`ids` are by kind of person or by link. `details` are the other personal values in their rows.

    `rows` counts them in each lake table, and `origins` has the file and number of each.
    """

    kind: str
    ids: defaultdict[str, set[str]]
    details: set[str] = field(default_factory=set)
    rows: dict[tuple[str, Path], int] = field(default_factory=dict)
    origins: set[tuple[str, int]] = field(default_factory=set)
    landing: set[str] = field(default_factory=set)
    unread: set[str] = field(default_factory=set)

    @property
    def every_id(self) -> set[str]:
        return set[str]().union(*self.ids.values())

    def digests(self, key: str) -> frozenset[str]:
        return frozenset[str]().union(*(digests_of(key, space, values) for space, values in self.ids.items()))


def sources_of(project: Project, kind: str) -> list[Source]:
    """Those with the person's own id come first, as they give the values by which the others lead to it."""
    declared = [(source, source.declared.person) for source in project.sources if source.declared.person]
    kinds = sorted({person.kind for _, person in declared})
    if kind not in kinds:
        remedy = f"The kinds are: {', '.join(kinds)}." if kinds else "Add `person` to the sources that hold people."
        # The word may be the id itself, typed in the wrong place, so it is not repeated.
        raise ProjectError("no source declares that kind of person.", suggest(kind, kinds, remedy))
    return [source for source, person in sorted(declared, key=lambda each: bool(each[1].via)) if person.kind == kind]


def find(project: Project, kind: str, values: Collection[str], in_landing: bool = True) -> Finding:
    if not all(value.strip() for value in values):
        raise ProjectError("the id is blank.", "Give it as it is in the source's files.")
    for source in (source for source in sources_of(project, kind) if source.declared.is_in_place):
        cause = (
            f"{source.origins[0]} is read in place, so terrace could neither erase a person there nor keep them out."
        )
        raise ProjectError(cause, "Add `copied: true` and run, then erase.", source.place)
    finding, key = Finding(kind, defaultdict(set, {kind: {value.strip() for value in values}})), mask_key(project)
    earlier = recorded_digests(project)
    for source in sources_of(project, kind):
        for store in lakes_of(project, source):
            ledger, sieve = store.load(), Sieve(source, key, finding.digests(key) | earlier)
            for file in ledger.files if ledger else ():
                for batch in parquet.opened(store.folder / file.path).iter_batches():
                    assert ledger
                    found = _note(project, finding, sieve, lake_columns(ledger, batch), batch["_unparsed"])
                    if found.true_count:
                        place = source.name, store.folder
                        finding.rows[place] = finding.rows.get(place, 0) + found.true_count
                        origins = (batch[name].filter(found).to_pylist() for name in ("_file", "_row"))
                        finding.origins.update(zip(*origins, strict=True))
        if in_landing:
            _search_landing(project, finding, Sieve(source, key, finding.digests(key)))
    return finding


def lakes_of(project: Project, source: Source) -> Iterator[Store[Ledger]]:
    for environment in project.environments:
        store = Store(own_lake_folder(environment, source), Ledger)
        if store.log.exists():
            load_ledger(environment, source)
            yield store


def lake_columns(ledger: Ledger, batch: pa.RecordBatch) -> Columns:
    return [(column.view, batch[column.physical]) for column in ledger.columns if column.physical in batch.schema.names]


def _search_landing(project: Project, finding: Finding, sieve: Sieve) -> None:
    for path, (_, feed) in landed_files(project, sieve.source).items():
        with suppress(FileNotFoundError):
            try:
                for block in read_file(project.landing_path / path, feed.read_options):
                    columns = list(zip(raw_view_names(block.header), block.columns, strict=True))
                    unparsed = pa.nulls(block.rows, pa.string()) if block.unparsed is None else block.unparsed
                    if _note(project, finding, sieve, columns, unparsed).true_count:
                        finding.landing.add(path)
            except UnreadableFile:
                finding.unread.add(path)


def _note(project: Project, finding: Finding, sieve: Sieve, columns: Columns, unparsed: pa.Array) -> pa.Array:
    found, source = sieve.finds(columns, unparsed), sieve.source
    if not found.true_count:
        return found

    def theirs(name: str | None) -> set[str]:
        cells = (cell for values in sieve.named(columns, name) for cell in values.filter(found).drop_null().to_pylist())
        return {cell.strip() for cell in cells} - {""}

    assert source.declared.person
    finding.ids[source.declared.person.space] |= theirs(source.person_column)
    finding.details.update(*map(theirs, source.personal_columns))
    for link in (each.declared.person for each in project.sources):
        if link and link.via_table == source.name:
            finding.ids[link.space] |= theirs(link.via_column)
    return found
