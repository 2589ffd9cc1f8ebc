"""What one job has to do now, and why."""

from dataclasses import dataclass, field, replace

from terrace.dates import ALL_DATES, NO_DATES, Dates
from terrace.fingerprint import fingerprint
from terrace.names import counted
from terrace.plan.history import Timeline, as_timeline, timeline_of
from terrace.plan.intake import Intake, plan_intake
from terrace.plan.known import Known
from terrace.plan.logic import labels_of, logic_of, suite_of
from terrace.plan.reach import Reach, image
from terrace.plan.request import Request
from terrace.project.jobs import Job
from terrace.warehouse.state import Content, Links, Refusal, TableState, changed_dates
from terrace.warehouse.store import table_store


@dataclass(frozen=True, slots=True)
class Work:
    """`dates` are to be rebuilt now, and `left` will still be stale. `state` is blank for a new table."""

    state: TableState
    logic: dict[str, str]
    suite: str
    reasons: tuple[str, ...]
    dates: Dates = NO_DATES
    left: Dates = NO_DATES
    seen: dict[str, Content] = field(default_factory=dict)
    intake: Intake | None = None
    timeline: Timeline | None = None
    compared: str = ""
    labels: str = ""

    @property
    def has_new_logic(self) -> bool:
        return self.logic != self.state.logic

    @property
    def has_new_checks(self) -> bool:
        return (self.suite, self.compared) != (self.state.suite, self.state.compared)

    @property
    def computes(self) -> bool:
        if self.timeline is not None and self.timeline != as_timeline(self.state.extracts):
            return True
        return bool(self.dates or (self.intake and (self.intake.new or self.intake.uncertain)))

    @property
    def is_due(self) -> bool:
        return self.computes or self.has_new_checks or self.labels != self.state.labels


@dataclass(slots=True)
class Planner:
    known: Known
    request: Request
    reach: Reach = field(init=False)

    def __post_init__(self) -> None:
        self.reach = Reach(self.known, self.request.dates)

    def missing_inputs(self, job: Job) -> list[str]:
        if not job.reads_raw:
            needed = dict.fromkeys(filter(None, (*job.inputs, job.allow_list)))
            return [name for name in needed if not self.known.is_readable(name)]
        deliveries = self.known.ledger(self.known.source_of(job)).deliveries
        has_columns = any(delivery.is_usable and delivery.layouts for delivery in deliveries)
        return [] if has_columns or self.known.table(job.name) else list(job.inputs)

    def plan(self, job: Job, links: Links | None = None) -> Work:
        """`links` are those of the code as it is now. Until a build has found them, none is assumed."""
        work, labels = self._plan(job, links), labels_of(self.known, job)
        is_relabelled = labels != work.state.labels and not work.has_new_logic
        return replace(work, labels=labels, reasons=(*work.reasons, *["its labels changed"] * is_relabelled))

    def _plan(self, job: Job, links: Links | None) -> Work:
        state, is_forced = self.known.table(job.name) or TableState(), self.request.forces(job.name)
        logic, suite = logic_of(self.known, job, self.request.as_of), suite_of(self.known.project, job)
        reasons = [f"{part} changed" for part in logic if logic[part] != state.logic.get(part)]
        if state.version < 0:
            reasons = ["not built yet"]
        elif state.withdrawn:
            reasons = [f"withdrawn: {state.withdrawn}"]
        elif suite != state.suite:
            reasons.append("its checks changed")
        if is_forced:
            reasons.append("forced")
        is_all_stale = logic != state.logic or is_forced
        if job.reads_raw:
            ledger = self.known.ledger(source := self.known.source_of(job))
            intake = plan_intake(job, source, ledger, state, self.reach.range_of(job))
            if waiting := len(intake.new | intake.uncertain | intake.deferred):
                reasons.append(f"{counted(waiting, 'delivery', 'deliveries')} to take in")
            if intake.leaving:
                reasons.append(f"{counted(len(intake.leaving), 'delivery', 'deliveries')} to take out")
            dates = ALL_DATES if is_all_stale or intake.leaving else NO_DATES
            return Work(state, logic, suite, tuple(reasons), dates, intake=intake)
        if job.is_snapshot:
            timeline = timeline_of(self.known, job, state.extracts)
            if differing := {at for at, _ in timeline.items() ^ as_timeline(state.extracts).items()}:
                reasons.append(f"{counted(len(differing), 'extract')} to take in or out")
            return Work(state, logic, suite, tuple(reasons), ALL_DATES if is_all_stale else NO_DATES, timeline=timeline)

        if links is None:
            links = state.links if logic == state.logic else {}
        stale = ALL_DATES if logic != state.logic else state.stale
        if state.stale and logic == state.logic:
            reasons.append(f"an earlier range left {state.stale}")
        dates = (ALL_DATES if is_all_stale else stale) & self.reach.asked(job, links)
        seen = {name: self.known.content(name) for name in job.inputs}
        for name, content in seen.items():
            changed = changed_dates(state.seen[name].days if name in state.seen else {}, content.days)
            if changed and name in state.seen:
                reasons.append(f"{name} changed" + (f" on {changed}" if self.known.job(name).declared.date else ""))
            stale |= image(changed, links, name)
            if name in links or logic == state.logic:
                dates |= image(changed & self.reach.affected(name), links, name)
        if job.declared.date is None and stale:
            dates = ALL_DATES
        others = [seen[name].days for name in self.known.project.compared_with(job.name)]
        if others:
            # A table that was left behind its input would disagree with it.
            dates |= stale
        compared = fingerprint(others) if others else ""
        return Work(state, logic, suite, tuple(reasons), dates, stale - dates, seen, compared=compared)

    def situation(self, job: Job, work: Work) -> str:
        """All that a gate's verdict on this work depends on."""
        intake = work.intake
        return fingerprint(
            work.state.commit_id,
            work.logic,
            work.suite,
            {name: content.days for name, content in work.seen.items()},
            intake and [sorted(ids) for ids in (intake.staying, intake.leaving, intake.new, intake.uncertain)],
            work.timeline and list(work.timeline.items()),
            self.request.dates and self.request.dates.spans,
            len(table_store(self.known.project, job).waivers),
        )

    def standing_refusal(self, job: Job) -> Refusal | None:
        refusal = table_store(self.known.project, job).refusal
        if refusal is None or job.name in self.known.lent or self.missing_inputs(job):
            return None
        return refusal if refusal.situation == self.situation(job, self.plan(job)) else None
