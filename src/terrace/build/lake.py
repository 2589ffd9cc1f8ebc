"""Appends a source's new files to the lake, all in one commit."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from terrace.build.context import Context
from terrace.build.lake_columns import with_header
from terrace.build.landing import Part, land
from terrace.build.settling import is_finished, let_settle
from terrace.fingerprint import fingerprint
from terrace.formats.blocks import UnreadableFile
from terrace.names import counted
from terrace.plan.arrivals import Arrival, hash_of
from terrace.project.patterns import compile_pattern
from terrace.project.sources import Source
from terrace.warehouse.commits import lake_commit
from terrace.warehouse.erased import Sieve, sieve_of
from terrace.warehouse.ledger import Delivery, Ledger, lake_path
from terrace.warehouse.state import DataFile
from terrace.warehouse.store import lake_store


@dataclass(frozen=True, slots=True)
class _Landed:
    """What became of one file: a change to its earlier delivery, a new one, both, or nothing yet."""

    earlier: Delivery | None = None
    new: Delivery | None = None
    parts: list[Part] = field(default_factory=list)


def load_arrivals(context: Context, source: Source, arrivals: Sequence[Arrival]) -> list[str]:
    """Returns what the user should know."""
    ledger, store = context.known.ledger(source), lake_store(context.project, source)
    if source.declared.files:
        let_settle(arrivals, context.project.config.locations.settle_seconds)
    now, sieve = datetime.now(UTC), sieve_of(context.project, source)
    load = max((delivery.load for delivery in ledger.deliveries), default=0) + 1
    with store.drafts() as folder, ThreadPoolExecutor(os.process_cpu_count()) as pool:

        def take(id: int, arrival: Arrival) -> _Landed:
            context.stop_if_cancelled()
            if is_finished(arrival):
                landed = _take(arrival, id, load, now, partial(_read, arrival, folder=folder, sieve=sieve))
                if is_finished(arrival):
                    return landed
            return _Landed()

        first_id = max((delivery.id for delivery in ledger.deliveries), default=0) + 1
        results = list(pool.map(take, range(first_id, first_id + len(arrivals)), arrivals))
        notes = [
            f"{arrival.path} is still being written, so it waits for the next run."
            for arrival, landed in zip(arrivals, results, strict=True)
            if landed == _Landed()
        ]
        after = ledger.with_deliveries(landed.earlier for landed in results if landed.earlier)
        after, drafts = _with_new(source, after, results, notes)
        if len(after.deliveries) > len(ledger.deliveries):
            store.commit(after, lake_commit(ledger, after, source.description, context.request.run_id), drafts)
        elif after != ledger:
            store.save(after)
    context.known.forget(source.name)
    context.audit.record("deliveries", source.name, (each.new.event("loaded") for each in results if each.new))
    return notes


def _take(arrival: Arrival, id: int, load: int, now: datetime, read: Callable[[Delivery], _Landed]) -> _Landed:
    earlier, digest = arrival.earlier, hash_of(arrival.file)
    facts = {"stamp": arrival.stamp, "options": arrival.options}
    if earlier is None or earlier.hash != digest:
        new = Delivery(
            id=id,
            path=arrival.path,
            hash=digest,
            stamp=arrival.stamp,
            options=arrival.options,
            date=now.date(),
            load=load,
            pattern=arrival.pattern,
            loaded_at=now,
            pull=arrival.pull,
        )
        return read(new)
    if earlier.options == arrival.options or earlier.status == "expired":
        return _Landed(earlier.model_copy(update=facts))
    # The same bytes under new options are the same arrival, so they keep its place in the order.
    again = read(earlier)
    if again.new and (again.new.content, again.new.unreadable) == (earlier.content, earlier.unreadable):
        return _Landed(earlier.model_copy(update=facts))
    if again.new and again.new.unreadable and earlier.status == "accepted":
        # The options are for a newer layout, and what was read well under the old ones stays.
        return _Landed(earlier.model_copy(update=facts))
    fresh = earlier.model_copy(update={"id": id, "status": "unjudged", "verdicts": (), **facts})
    again = read(fresh)
    return _Landed(earlier.model_copy(update={"status": "misread"}), again.new, again.parts)


def _read(arrival: Arrival, delivery: Delivery, folder: Path, sieve: Sieve | None) -> _Landed:
    parts, problem = [], None
    try:
        day = compile_pattern(arrival.feed.pattern).date_of(arrival.path)
    except ValueError:
        problem = f"{arrival.path}: the date in its path is not a real date. Rename the file, and withdraw this one."
    else:
        delivery = delivery.model_copy(update={"date": day or delivery.date})
        try:
            parts = land(arrival.file, arrival.feed, delivery, folder, sieve)
        except UnreadableFile as error:
            problem = f"{arrival.path}{', ' if error.place else ': '}{error}"
    found = {
        "rows": sum(part.rows for part in parts),
        "unparsed_rows": sum(part.unparsed_rows for part in parts),
        "content": fingerprint([hash_of(part.file) for part in parts]),
        "unreadable": problem,
        "erased": sum(part.erased for part in parts),
        "erased_totals": tuple(line for part in parts for line in part.erased_totals),
    }
    return _Landed(None, delivery.model_copy(update=found), parts)


def _with_new(
    source: Source, ledger: Ledger, results: Sequence[_Landed], notes: list[str]
) -> tuple[Ledger, dict[str, Path]]:
    columns, layouts = {column.physical: column for column in ledger.columns}, dict(ledger.layouts)
    files, deliveries, drafts = list(ledger.files), [], {}
    for delivery, parts in ((landed.new, landed.parts) for landed in results if landed.new):
        before = {column.view for column in columns.values()}
        members: dict[str | None, set[str]] = {}
        for part in parts:
            columns = with_header(columns, part.columns)
            members.setdefault(part.member, set()).update(columns[name].view for name in part.columns)
            if part.rows:
                drafts[path := lake_path(delivery.date, part.file.name)] = part.file
                files.append(DataFile(path=path, rows=part.rows, deliveries=(delivery.id,)))
        own = {fingerprint(sorted(views)): tuple(sorted(views)) for views in members.values() if views}
        layouts |= own
        deliveries.append(delivery.model_copy(update={"layouts": tuple(own)}))
        if before and (new := _unforeseen(source, set().union(*members.values()), before)):
            notes.append(f"{delivery.path} brings {counted(len(new), 'new column')}: {', '.join(new)}.")
        if delivery.unparsed_rows:
            notes.append(
                f"{delivery.path} has {counted(delivery.unparsed_rows, 'row')} with too many or too few fields, "
                "kept whole in `_unparsed`."
            )
    grown = {"columns": tuple(columns.values()), "layouts": layouts, "files": tuple(files)}
    return ledger.with_deliveries(deliveries).model_copy(update=grown), drafts


def _unforeseen(source: Source, views: set[str], before: set[str]) -> list[str]:
    known = {*before, *source.staged_names(before).values(), *source.announced_columns}
    return sorted(view for view, name in source.staged_names(views).items() if name not in known)
