"""What a run would do, without doing it."""

from dataclasses import dataclass, replace
from typing import Literal

from terrace.dates import ALL_DATES, NO_DATES, Dates
from terrace.names import counted
from terrace.plan.arrivals import awaiting_gate, find_arrivals, has_new_commit, loads_here, overdue
from terrace.plan.changes import known_for
from terrace.plan.extracts import has_outdated_extracts
from terrace.plan.freshness import lateness
from terrace.plan.opt_outs import is_behind, known_with_lists, screened_products, with_opt_outs
from terrace.plan.request import Request
from terrace.plan.work import Planner
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.project.sources import Source


@dataclass(frozen=True, slots=True)
class Forecast:
    """`follows` means that an input is stale, so whether this table is depends on how that one comes out."""

    table: str
    status: Literal["fresh", "stale", "follows", "waiting", "refused", "late"]
    reasons: tuple[str, ...] = ()
    dates: Dates = NO_DATES
    rows: int | None = None


def forecast(project: Project, request: Request) -> list[Forecast]:
    planner, found = Planner(known_for(project, request.tables), request), dict[str, Forecast]()
    for name in request.tables:
        node = project.nodes[name]
        found[name] = own = _of_source(planner, node) if isinstance(node, Source) else _of_job(planner, node, found)
        if isinstance(node, Job) and (late := lateness(planner.known, node, request.as_of)):
            status = "late" if own.status == "fresh" else own.status
            found[name] = replace(own, status=status, reasons=(*own.reasons, late))
    return list(found.values())


def has_work(project: Project, request: Request) -> bool:
    request = with_opt_outs(project, request)
    # A late delivery has to reach its gate, which is what tells someone.
    is_due = any(
        each.status in ("stale", "refused") or (each.status == "late" and isinstance(project.nodes[each.table], Source))
        for each in forecast(project, request)
    )
    is_due |= any(
        each.is_polled and each.name in request.tables and loads_here(project, each) for each in project.sources
    )
    return is_due or any(is_behind(known_with_lists(project, request), each) for each in screened_products(project))


def _of_source(planner: Planner, source: Source) -> Forecast:
    project, ledger = planner.known.project, planner.known.ledger(source)
    new = [arrival.path for arrival in find_arrivals(project, source, ledger) if arrival.is_new]
    reasons = [f"{counted(len(new), 'new file')}: {new[0]}{', ...' * (len(new) > 1)}"] if new else []
    if has_new_commit(project, source, ledger):
        reasons.append(f"{source.declared.delta} has a new version")
    if source.is_polled and not ledger.deliveries:
        reasons.append("not read yet")
    if waiting := awaiting_gate(project, source, ledger):
        reasons.append(f"{counted(len(waiting), 'delivery', 'deliveries')} to judge")
    if reasons:
        return Forecast(source.name, "stale", tuple(reasons), rows=ledger.rows)
    if not ledger.deliveries:
        return Forecast(source.name, "waiting", (no_files(source),))
    reasons = [f"{delivery.path} is held" for delivery in ledger.blocking]
    is_refused = bool(reasons)
    reasons += ["each run asks it for anything new"] * source.is_polled
    if (late := overdue(source, ledger, planner.request.as_of)) and source.declared.freshness:
        reasons.append(late)
        is_refused |= source.declared.freshness.severity == "critical"
    return Forecast(
        source.name, "refused" if is_refused else "late" if late else "fresh", tuple(reasons), rows=ledger.rows
    )


def no_files(source: Source) -> str:
    return f"no file matches {' or '.join(feed.pattern for feed in source.feeds)} yet"


def _of_job(planner: Planner, job: Job, found: dict[str, Forecast]) -> Forecast:
    stale_inputs = [name for name in job.inputs if name in found and found[name].status in ("stale", "follows")]
    if missing := planner.missing_inputs(job):
        if set(missing) <= set(stale_inputs):
            return Forecast(job.name, "stale", ("not built yet",), ALL_DATES)
        return Forecast(job.name, "waiting", (f"waits for {', '.join(missing)}",))
    work = planner.plan(job)
    rows = work.state.rows if work.state.version >= 0 else None
    reasons = (*work.reasons, *(f"{name} is stale" for name in stale_inputs))
    if not stale_inputs and (refusal := planner.standing_refusal(job)):
        failures = tuple(verdict.message for verdict in refusal.verdicts if verdict.refuses)
        return Forecast(job.name, "refused", failures, work.dates, rows)
    if not work.is_due and has_outdated_extracts(planner.known.project, job, work.state):
        return Forecast(job.name, "stale", (*reasons, "its extracts are to be written"), rows=rows)
    status: Literal["stale", "follows", "fresh"] = "stale" if work.is_due else "follows" if stale_inputs else "fresh"
    return Forecast(job.name, status, reasons, work.dates, rows)
