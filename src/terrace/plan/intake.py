"""Which deliveries a staging table should hold, and how to get there from those that it does hold."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from terrace.dates import Dates
from terrace.plan.arrivals import feed_of
from terrace.project.jobs import Job
from terrace.project.patterns import compile_pattern
from terrace.project.sources import Source
from terrace.warehouse.ledger import Delivery, Ledger
from terrace.warehouse.state import Accounts, TableState


@dataclass(frozen=True, slots=True)
class Intake:
    """Delivery ids. A range makes some waiting ones `uncertain`: they are taken only if their rows bear on it."""

    staying: frozenset[int]
    leaving: frozenset[int]
    new: frozenset[int]
    uncertain: frozenset[int]
    deferred: frozenset[int]


def plan_intake(job: Job, source: Source, ledger: Ledger, state: TableState, dates: Dates | None) -> Intake:
    wanted, staged = {d.id: d for d in current_deliveries(job, source, ledger)}, state.staged
    spent = ledger.expired - state.deliveries
    waiting = frozenset(wanted) - staged.applied
    new, deferred = waiting, frozenset[int]()
    if dates is not None and job.declared.date and job.declared.replaces not in ("all", "file"):
        new = frozenset(id for id in waiting if wanted[id].date.toordinal() in dates)
        if not new and not dates - staged.deferred_for:
            deferred = waiting & staged.deferred
    staying = staged.applied & frozenset(wanted)
    return Intake(staying, staged.applied - staying - spent, new, waiting - new - deferred, deferred)


def current_deliveries(job: Job, source: Source, ledger: Ledger) -> list[Delivery]:
    """The usable deliveries, less those that a later file or extract replaces whole."""
    usable = sorted((d for d in ledger.deliveries if d.is_usable), key=lambda delivery: delivery.order)
    if job.declared.replaces == "file":
        return last_at_each_path(usable)
    if job.declared.replaces != "all":
        return usable
    parts = {(extract_of(source, delivery), delivery.path) for delivery in usable}
    incomplete = {extract_of(source, d) for d in ledger.blocking if (extract_of(source, d), d.path) not in parts}
    last = max({extract for extract, _ in parts} - incomplete, default=None)
    return last_at_each_path(delivery for delivery in usable if extract_of(source, delivery) == last)


def resent(ledger: Ledger, applied: Collection[int]) -> set[int]:
    """Deliveries that were sent again, under the same name and for the same date."""
    last = {(d.path, d.date): d.id for d in ledger.deliveries if d.id in applied}
    return set(applied) - set(last.values())


def account(job: Job, source: Source, ledger: Ledger, state: TableState) -> Accounts:
    """Raw is counted from the lake's files, and the fates from the table's, so that the sum is a real check."""
    staged = state.staged
    current = {delivery.id for delivery in current_deliveries(job, source, ledger)}
    superseded, held = staged.superseded, 0
    for delivery in ledger.deliveries:
        if delivery.status == "expired":
            superseded -= delivery.rows * (delivery.id in staged.applied)
        elif delivery.id in staged.applied:
            continue
        elif delivery.is_usable and delivery.id not in current:
            superseded += delivery.rows
        else:
            held += delivery.rows
    rejected = sum(file.rows for file in staged.rejected)
    fates = {"kept": state.rows, "superseded": superseded, "rejected": rejected, "held": held}
    return Accounts(raw=ledger.rows + ledger.erased, erased=ledger.erased, **fates)


def counted_in(ledger: Ledger, state: TableState) -> set[int]:
    """The deliveries up to the last that the table has taken in, including those that it replaced unread."""
    last = max((d.order for d in ledger.deliveries if d.id in state.staged.applied), default=None)
    return {d.id for d in ledger.deliveries if d.is_usable and last and d.order <= last}


def last_at_each_path(deliveries: Iterable[Delivery]) -> list[Delivery]:
    return list({delivery.path: delivery for delivery in deliveries}.values())


def extract_of(source: Source, delivery: Delivery) -> tuple[int, int]:
    """The files of one extract share the date in their paths or, with none there, their load."""
    feed = feed_of(source, delivery)
    is_dated = feed is None or compile_pattern(feed.pattern).spellings
    return delivery.date.toordinal(), 0 if is_dated else delivery.load
