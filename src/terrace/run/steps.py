"""One table's turn in a run. Nothing here starts Spark unless the plan shows work."""

from collections.abc import Callable, Mapping, Sequence

from terrace.build.context import Context
from terrace.dates import ALL_DATES
from terrace.gates.pages import page_of
from terrace.gates.verdicts import Verdict
from terrace.names import counted
from terrace.plan.arrivals import Arrival, awaiting_gate, feed_of, find_arrivals, has_new_commit, loads_here, overdue
from terrace.plan.extracts import has_outdated_extracts
from terrace.plan.forecast import no_files
from terrace.plan.intake import account
from terrace.plan.known import Known
from terrace.project.jobs import Job
from terrace.project.sources import Source
from terrace.run.outcomes import STOPS, Outcome, Status
from terrace.warehouse.layout import docs_folder
from terrace.warehouse.ledger import Delivery
from terrace.warehouse.store import lake_store, table_store

NOTES_SHOWN = 10


def run_source(context: Context, source: Source, announce: Callable[[], None]) -> Outcome:
    project, known = context.project, context.known
    before, notes = known.ledger(source), []
    if arrivals := _gather(context, source, announce):
        if source.declared.files and any(arrival.is_new for arrival in arrivals):
            announce()
            if set(project.readers[source.name]) & set(context.request.tables):
                context.start_spark()
        from terrace.build.lake import load_arrivals

        notes = load_arrivals(context, source, arrivals)
    judged = []
    if waiting := awaiting_gate(project, source, known.ledger(source)):
        judged = _bronze_gate(context, source, waiting)
        lake_store(project, source).save(known.ledger(source).with_deliveries(judged).without_old_pins())
        known.forget(source.name)
        context.audit.record("deliveries", source.name, (delivery.event(delivery.status) for delivery in judged))
    ledger = known.ledger(source)
    if not ledger.deliveries:
        return Outcome(table=source.name, status="waiting", messages=tuple(notes) or (no_files(source),))
    status: Status = "built" if ledger.version != before.version else "revalidated" if judged else "fresh"
    shown = {delivery.id: delivery for delivery in (*ledger.blocking, *judged)}
    messages = _capped([text for d in shown.values() for text in _messages(d.verdicts)]) + _capped(notes)
    if ledger.blocking:
        status = "refused"
        messages.append(
            f"{counted(len(ledger.blocking), 'delivery is', 'deliveries are')} held from staging. "
            "A corrected file under the same name clears one, and so does `terrace withdraw FILE --reason TEXT`."
        )
    if (late := overdue(source, ledger, context.request.as_of)) and source.declared.freshness:
        messages.append(late)
        status = "refused" if source.declared.freshness.severity == "critical" else status
    return Outcome(
        table=source.name,
        status=status,
        rows=ledger.rows,
        checks=sum(delivery.checks for delivery in shown.values()),
        messages=tuple(messages),
        docs_page=_page(context, source.name),
        is_late=bool(late),
    )


def run_job(context: Context, job: Job, earlier: Mapping[str, Outcome], announce: Callable[[], None]) -> Outcome:
    planner, state = context.planner, context.known.table(job.name)
    rows = state.rows if state else None
    if stopped := _stopped_inputs(context, job, earlier):
        return Outcome(table=job.name, status="blocked", rows=rows, messages=(f"held back by {', '.join(stopped)}",))
    if missing := planner.missing_inputs(job):
        is_held = job.reads_raw and context.known.ledger(context.known.source_of(job)).blocking
        status: Status = "blocked" if is_held or missing == [job.allow_list] else "waiting"
        return Outcome(table=job.name, status=status, messages=(f"waits for {', '.join(missing)}",))
    work, status, dates = planner.plan(job), "fresh", ""
    refusal = None if context.request.forces(job.name) else planner.standing_refusal(job)
    notes: tuple[str, ...] = ()
    state, verdicts = work.state, refusal.verdicts if refusal else work.state.verdicts
    if work.is_due and not refusal:
        announce()
        context.start_spark()
        from terrace.build.table import build_table

        built = build_table(context, job, work)
        state, verdicts, notes = built.state, built.verdicts, built.notes
        is_new = state.commit_id != work.state.commit_id
        status = "built" if is_new else "unchanged"
        if not work.computes:
            status = "revalidated" if work.has_new_checks else "relabelled"
        dates = str(built.dates) if job.declared.date and built.dates and built.dates != ALL_DATES else ""
    elif not refusal:
        context.project.require_exposed_columns(job.name, state.columns)
    messages = [*_messages(verdicts), *notes]
    if any(verdict.refuses for verdict in verdicts):
        status = "refused"
    elif work.intake:
        source = context.known.source_of(job)
        accounts = account(job, source, context.known.ledger(source), state)
        if is_recounted := accounts != state.staged.accounts:
            table_store(context.project, job).save(state.with_accounts(accounts))
        if is_recounted or status != "fresh":
            context.audit.record("row_counts", job.name, [accounts.model_dump()])
            if accounts.raw != accounts.kept:
                messages.append(str(accounts))
    if status != "refused" and has_outdated_extracts(context.project, job, state):
        from terrace.extracts.deliver import deliver

        messages += [f"delivered {path}" for path in deliver(context.project, job, state)]
    return Outcome(
        table=job.name,
        status=status,
        rows=state.rows if state.version >= 0 else None,
        checks=len(verdicts),
        dates=dates,
        messages=tuple(messages),
        docs_page=_page(context, job.name),
    )


def _gather(context: Context, source: Source, announce: Callable[[], None]) -> list[Arrival]:
    """The files to load. An outside table that is read in place has none."""
    project, declared, ledger = context.project, source.declared, context.known.ledger(source)
    if loads_here(project, source) and (source.is_polled or has_new_commit(project, source, ledger)):
        announce()
        if declared.fetch:
            from terrace.build.fetching import fetch

            fetch(context, source)
        else:
            context.start_spark()
            from terrace.build.in_place import pin_latest
            from terrace.build.pulling import pull

            if not declared.is_in_place:
                return pull(context, source)
            pin_latest(context, source)
    return find_arrivals(project, source, ledger)


def _bronze_gate(context: Context, source: Source, deliveries: Sequence[Delivery]) -> list[Delivery]:
    has_control = any((feed := feed_of(source, delivery)) and feed.control for delivery in deliveries)
    if has_control or context.project.suites.get(source.name) or any(d.unreadable for d in deliveries):
        context.require_sound_suites()
        from terrace.build.bronze_gate import judge_deliveries

        return judge_deliveries(context, source, deliveries)
    return [delivery.model_copy(update={"status": "accepted", "verdicts": ()}) for delivery in deliveries]


def _stopped_inputs(context: Context, job: Job, earlier: Mapping[str, Outcome]) -> list[str]:
    """A held delivery stops only itself. Any other refusal stops all that is built from the table."""
    project = context.project
    if job.reads_raw:
        return [name for name in job.inputs if name in earlier and earlier[name].status == "failed"]
    stopped = [name for name in job.inputs if name in earlier and earlier[name].status in STOPS]
    outside = [name for name in job.inputs if name not in earlier]
    for name in sorted(project.upstream(outside) if outside else ()):
        node = project.nodes[name]
        if isinstance(node, Job) and context.planner.standing_refusal(node):
            stopped.append(name)
    if project.bears_opt_outs(job.name):
        # An opt-out does not wait for an unrelated table: it is applied to that one's last good version.
        return [name for name in stopped if project.bears_opt_outs(name)]
    return list(dict.fromkeys((*stopped, *doubts_about(context.known, job.allow_list, earlier))))


def doubts_about(known: Known, allowed: str | None, outcomes: Mapping[str, Outcome]) -> list[str]:
    """The tables at which an opt-out may be stuck on its way to an allow-list."""

    def is_stuck(name: str) -> bool:
        node, status = known.project.nodes[name], outcomes[name].status
        return status == "failed" or (
            bool(known.ledger(node).blocking) if isinstance(node, Source) else status in STOPS
        )

    return sorted(filter(is_stuck, known.project.opt_out_tables.get(allowed or "", frozenset()) & outcomes.keys()))


def _messages(verdicts: Sequence[Verdict]) -> list[str]:
    return [
        ("" if verdict.refuses else "waived: " if verdict.waived else f"{verdict.severity}: ") + verdict.message
        for verdict in verdicts
        if not verdict.passed
    ]


def _capped(messages: list[str]) -> list[str]:
    extra = len(messages) - NOTES_SHOWN
    return messages[:NOTES_SHOWN] + [f"And {extra:,} more like these."] * (extra > 0)


def _page(context: Context, table: str) -> str | None:
    page = page_of(docs_folder(context.project), table)
    return str(page) if page.exists() else None
