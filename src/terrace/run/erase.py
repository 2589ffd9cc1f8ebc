"""Removes one person from every environment, and keeps them out."""

import hmac
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from terrace.erasure.finding import Finding, find, lakes_of, sources_of
from terrace.erasure.records import ERASED, mentions_of, scrub_audit, scrub_logs, scrub_reports, scrubbed
from terrace.erasure.sifting import sift_lake, sift_table
from terrace.errors import ProjectError
from terrace.names import counted
from terrace.plan.known import Known
from terrace.plan.request import Request, new_run_id
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.run.enforce import withdrawn
from terrace.run.outcomes import STOPS, Outcome, Report
from terrace.run.runner import run_locked
from terrace.warehouse.audit import Audit
from terrace.warehouse.durable import remove
from terrace.warehouse.erased import Erasures, Sieve, load_erasures, recorded_digests, save_erasures
from terrace.warehouse.layout import LAKE, SCRATCH, audit_folder, own_lake_folder, table_folder
from terrace.warehouse.ledger import Ledger
from terrace.warehouse.lock import writer_lock
from terrace.warehouse.mask_key import mask_key
from terrace.warehouse.state import TableState
from terrace.warehouse.store import PRIVATE, Store, table_store
from terrace.warehouse.withdrawal import remove_extracts

# A shorter value, such as a month of birth, is in every message by chance.
_TELLING_LENGTH = 5


def plan_of(project: Project, finding: Finding) -> Iterator[str]:
    for (_, folder), rows in finding.rows.items():
        yield f"remove    {counted(rows, 'row')} from {folder.parent.name}.{folder.name}"
    if not finding.rows:
        yield "The lake has no row of this person. Check the id: it must be as the source's files spell it."
    reached = project.downstream(_sources_to_clear(project, finding))
    for environment in project.environments:
        for job in _built(environment, reached):
            is_refused = table_store(environment, job).refusal is not None
            yield f"rebuild   {environment.qualified_name(job)}" + " (refused now, so it may be withdrawn)" * is_refused
    for folder in _unowned(project):
        yield f"search    {folder.relative_to(project.warehouse_path)}, which nothing builds"
    yield "delete    the old versions of those tables, and the person's values in audit rows, Data Docs and logs"
    yield "keep out  the person's rows in any file that is loaded from now on"


def landing_notes(project: Project, finding: Finding) -> Iterator[str]:
    yield from (f"still holds the person: {project.landing_path / path}" for path in sorted(finding.landing))
    yield from (f"could not be searched: {project.landing_path / path}" for path in sorted(finding.unread))


def erase(project: Project, planned: Finding, reason: str, who: str, as_of: date) -> Report:
    """Every step can be done twice, so running it again completes an erasure that was cut short."""
    if not reason.strip():
        raise ProjectError("the reason is blank.", "Say why, such as the request's number: it goes on the record.")
    project, run_id, key = project.production, new_run_id(), mask_key(project)
    with ExitStack() as locks:
        for environment in project.environments:
            locks.enter_context(writer_lock(environment))
        # A run may have loaded more since the plan was shown.
        finding = find(project, planned.kind, planned.ids[planned.kind], in_landing=False)
        for space, values in planned.ids.items():
            finding.ids[space] |= values
        erasure = _Erasure(project, finding, key, run_id, as_of)
        sources, digests = _sources_to_clear(project, finding), recorded_digests(project) | finding.digests(key)
        save_erasures(project, Erasures(digests=digests, unfinished=frozenset(sources)))
        erasure.clear_records()
        counts = erasure.clear_lakes(digests)
        outcomes = [outcome for each in project.environments for outcome in erasure.clear_tables(each, sources)]
        erasure.clear_unowned()
        audit, said = Audit(audit_folder(project), run_id), erasure.mentions.sub(ERASED, reason)
        for table, rows in counts.items():
            audit.record("erasures", table, [{"kind": finding.kind, "reason": said, "who": who, "rows": rows}])
        audit.flush()
        save_erasures(project, Erasures(digests=digests))
    return Report(outcomes=tuple(outcomes))


@dataclass(frozen=True, slots=True)
class _Erasure:
    project: Project
    finding: Finding
    key: str
    run_id: str
    as_of: date

    def masked(self, values: set[str]) -> set[str]:
        """The values, and what a `hash` mask makes of them."""
        return values | {hmac.digest(self.key.encode(), value.encode(), "sha256").hex() for value in values}

    @property
    def mentions(self) -> re.Pattern[str]:
        details = {value for value in self.finding.details if len(value) >= _TELLING_LENGTH}
        return mentions_of(self.masked(self.finding.every_id | details))

    def clear_records(self) -> None:
        """First, while the lake can still say which values are theirs."""
        root, mentions = self.project.warehouse_path, self.mentions
        for folder in (*root.glob("audit"), *root.glob("*__audit")):
            if not any(folder.glob(f"*/{PRIVATE}")):
                scrub_audit(Audit(folder, self.run_id), mentions, self.finding.origins)
        for folder in root.glob("_data_docs/*"):
            scrub_reports(folder, mentions)
        for folder in root.glob(f"*/{SCRATCH}"):
            remove(folder)
        scrub_logs(self.project.runtime_path, mentions)
        for folder in _stored(self.project):
            remove(folder / PRIVATE / "drafts")
            _scrub_verdicts(folder, mentions)

    def clear_lakes(self, digests: frozenset[str]) -> dict[str, int]:
        counts = {}
        for source in sources_of(self.project, self.finding.kind):
            counts[source.name] = 0
            for store in lakes_of(self.project, source):
                counts[source.name] += sift_lake(store, Sieve(source, self.key, digests), (), self.run_id)
                store.log.forget_history()
        return counts

    def clear_tables(self, project: Project, sources: Collection[str]) -> Iterator[Outcome]:
        """What cannot be rebuilt without the person is withdrawn."""
        jobs = _built(project, project.downstream(sources))
        snapshots = _built(project, project.downstream(each.name for each in sources_of(project, self.finding.kind)))
        snapshots = [job for job in snapshots if job.is_snapshot]
        outcomes = self._run(project, [job for job in jobs if job.reads_raw or job.is_snapshot])
        sifted = [job.name for job in snapshots if self._outlives_raw(project, job)]
        changed = [
            name for name in sifted if sift_table(Known(project).store(name), self.finding, self.masked, self.run_id)
        ]
        jobs = _built(project, project.downstream([*sources, *changed]))
        outcomes |= {
            name: each
            for name, each in self._run(project, jobs).items()
            if each.status != "fresh" or name not in outcomes
        }
        for job in jobs:
            store, outcome = table_store(project, job), outcomes[job.name]
            if outcome.status in (*STOPS, "waiting") and job.name not in sifted:
                reason = "it cannot be rebuilt without a person who was erased."
                outcome = withdrawn(project, store, job.name, reason, self.run_id, outcome)
            store.log.forget_history()
            yield outcome.model_copy(update={"table": project.qualified_name(job)})
        Audit(audit_folder(project), self.run_id).flush()

    def clear_unowned(self) -> None:
        for folder in _unowned(self.project):
            if _is_lake(folder):
                sift_lake(Store(folder, Ledger), None, self.finding.every_id, self.run_id)
            elif sift_table(store := Store(folder, TableState), self.finding, self.masked, self.run_id):
                remove_extracts(store, self.project.extracts_path)
            Store(folder, TableState).log.forget_history()

    def _run(self, project: Project, jobs: list[Job]) -> dict[str, Outcome]:
        if not jobs:
            return {}
        request = Request(tuple(job.name for job in jobs), as_of=self.as_of, run_id=self.run_id)
        return {outcome.table: outcome for outcome in run_locked(project, request).outcomes}

    def _outlives_raw(self, project: Project, snapshot: Job) -> bool:
        known = Known(project)
        return bool(known.ledger(known.source_of(known.job(snapshot.inputs[0]))).expired)


def _sources_to_clear(project: Project, finding: Finding) -> set[str]:
    return {name for name, _ in finding.rows} | (load_erasures(project).unfinished & project.nodes.keys())


def _built(project: Project, names: Collection[str]) -> list[Job]:
    return [job for job in project.jobs if job.name in names and table_store(project, job).log.exists()]


def _stored(project: Project) -> list[Path]:
    return sorted(path.parent for path in project.warehouse_path.glob(f"*/*/{PRIVATE}"))


def _unowned(project: Project) -> list[Path]:
    """Tables that are retired, or whose job, source or environment is gone."""
    owned = {table_folder(each, job) for each in project.environments for job in project.jobs}
    owned |= {own_lake_folder(each, source) for each in project.environments for source in project.sources}
    return [folder for folder in _stored(project) if folder not in owned and Store(folder, Ledger).log.exists()]


def _is_lake(folder: Path) -> bool:
    database = folder.name.partition(".")[0] if "." in folder.name else folder.parent.name
    return database.rpartition("__")[2] == LAKE


def _scrub_verdicts(folder: Path, mentions: re.Pattern[str]) -> None:
    table, lake = Store(folder, TableState), Store(folder, Ledger)
    if refusal := table.refusal:
        table.set_refusal(refusal.model_copy(update={"verdicts": scrubbed(refusal.verdicts, mentions)}))
    if not _is_lake(folder):
        if (state := table.load()) and (verdicts := scrubbed(state.verdicts, mentions)) != state.verdicts:
            table.save(state.model_copy(update={"verdicts": verdicts}))
    elif ledger := lake.load():
        failed = (d.model_copy(update={"verdicts": scrubbed(d.verdicts, mentions)}) for d in ledger.deliveries)
        lake.save(ledger.with_deliveries(failed))
