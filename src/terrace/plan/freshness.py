"""How new the data in a table is, and whether a product keeps to what it states."""

from datetime import date

from terrace.names import counted
from terrace.plan.known import Known
from terrace.project.jobs import Job
from terrace.warehouse.state import TableState

type Delivered = dict[str, date]


def delivered_to(known: Known, job: Job, state: TableState, walked: dict[str, Delivered]) -> Delivered:
    """The latest delivery of each source that has reached the table, which it can do and change no row."""
    if job.reads_raw:
        deliveries = known.ledger(known.source_of(job)).deliveries
        dates = [delivery.date for delivery in deliveries if delivery.id in state.staged.applied]
        return {job.inputs[0]: max(dates)} if dates else {}
    found: Delivered = {}
    for name in job.code.tables:
        seen = state.seen.get(name)
        if not known.is_readable(name) or state.stale or (seen and seen.days != known.content(name).days):
            return state.delivered
        if name not in walked:
            walked[name] = delivered_to(known, known.job(name), known.built(name), walked)
        found |= {source: min(day, found.get(source, day)) for source, day in walked[name].items()}
    return found


def lateness(known: Known, job: Job, as_of: date) -> str | None:
    wanted, state = job.declared.freshness, known.table(job.name)
    if wanted is None or state is None:
        return None
    dates = [day for source, day in delivered_to(known, job, state, {}).items() if wanted.source in (None, source)]
    if not dates or (age := (as_of - max(dates)).days) <= wanted.days:
        return None
    return (
        f"freshness: its newest data was delivered on {max(dates)}, {counted(age, 'day')} before {as_of}, "
        f"and {job.place_of('freshness')} allows {wanted.days}."
    )
