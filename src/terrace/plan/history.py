"""Which extracts a snapshot's history should be made of."""

from collections.abc import Mapping
from datetime import UTC, datetime, time

from terrace.plan.intake import extract_of, last_at_each_path
from terrace.plan.known import Known
from terrace.project.jobs import Job
from terrace.project.sources import Source
from terrace.warehouse.ledger import Delivery
from terrace.warehouse.state import Extract

type Timeline = dict[datetime, tuple[int, ...]]
"""The deliveries of each extract, by its time and in that order."""


def timeline_of(known: Known, snapshot: Job, taken: Mapping[datetime, Extract]) -> Timeline:
    """An extract that was `taken` stays in history after raw has let it go."""
    staging = known.job(snapshot.inputs[0])
    source = known.source_of(staging)
    ledger, is_full = known.ledger(source), staging.declared.replaces == "all"
    remembered = {id for extract in taken.values() for id in extract.deliveries} & ledger.expired
    staged = state.staged.applied if (state := known.table(staging.name)) else frozenset()
    extracts: dict[datetime, list[Delivery]] = {}
    for delivery in sorted(ledger.deliveries, key=lambda delivery: delivery.order):
        if delivery.id in remembered or (delivery.is_usable and (is_full or delivery.id in staged)):
            extracts.setdefault(_time_of(source, delivery), []).append(delivery)
    if not is_full:
        return {at: tuple(delivery.id for delivery in extracts[at]) for at in sorted(extracts)}
    for held in ledger.blocking:
        at = _time_of(source, held)
        if at not in taken and held.path not in (delivery.path for delivery in extracts.get(at, ())):
            extracts.pop(at, None)
    timeline = {at: tuple(delivery.id for delivery in last_at_each_path(extracts[at])) for at in sorted(extracts)}
    return {at: taken[at].deliveries if remembered.intersection(ids) else ids for at, ids in timeline.items()}


def as_timeline(extracts: Mapping[datetime, Extract]) -> Timeline:
    return {at: extract.deliveries for at, extract in extracts.items()}


def needed_by_snapshots(known: Known, source: Source) -> set[int]:
    """The deliveries that retention must keep: extracts not yet taken in, and all of a feed of changes."""
    needed: set[int] = set()
    ledger = known.ledger(source)
    for snapshot in (job for job in known.project.jobs if job.is_snapshot):
        staging = known.job(snapshot.inputs[0])
        if staging.inputs[0] != source.name:
            continue
        if staging.declared.replaces != "all":
            return {delivery.id for delivery in ledger.deliveries}
        taken = state.extracts if (state := known.table(snapshot.name)) else {}
        timeline, held = timeline_of(known, snapshot, taken), {_time_of(source, d) for d in ledger.blocking}
        settled = {at for at, ids in as_timeline(taken).items() if timeline.get(at) == ids} - held
        needed |= {d.id for d in ledger.deliveries if _time_of(source, d) not in settled}
    return needed


def _time_of(source: Source, delivery: Delivery) -> datetime:
    """The start of the date in its path or, with none there, when it was first seen."""
    _, load = extract_of(source, delivery)
    return delivery.loaded_at if load else datetime.combine(delivery.date, time(), UTC)
