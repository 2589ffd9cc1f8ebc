"""Expires, compacts and vacuums, and leaves nothing stale."""

from collections.abc import Sequence
from datetime import date, timedelta
from urllib.parse import unquote

from terrace.names import counted
from terrace.plan.arrivals import loads_here
from terrace.plan.history import needed_by_snapshots
from terrace.plan.intake import current_deliveries
from terrace.plan.known import Known
from terrace.plan.request import Request, new_run_id, today
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.project.sources import Source
from terrace.run.runner import run_locked
from terrace.spark.catalog import forget_registered, register_all
from terrace.warehouse import parquet
from terrace.warehouse.audit import AUDIT_TABLES, Audit
from terrace.warehouse.commits import lake_commit, table_commit
from terrace.warehouse.delta_log import DeltaLog
from terrace.warehouse.layout import audit_folder
from terrace.warehouse.ledger import Delivery, lake_path
from terrace.warehouse.lock import writer_lock
from terrace.warehouse.merging import batches_of, merge
from terrace.warehouse.state import DataFile, summed_by_day
from terrace.warehouse.store import lake_store, store_of, table_store


def maintain(project: Project, as_of: date | None = None) -> list[str]:
    as_of, lines, trimmed = as_of or today(), [], []
    with writer_lock(project):
        known, audit = Known(project), Audit(audit_folder(project), new_run_id())
        for node in project.nodes.values():
            if isinstance(node, Job):
                done = _compact_table(known, node, audit.run_id)
            elif loads_here(project, node):
                expired, in_use = _expiring(known, node, as_of)
                done = _tidy_lake(known, node, expired, audit)
                if in_use and node.declared.retention and node.declared.retention.trim_derived:
                    trimmed += project.readers[node.name]
                elif in_use:
                    done.append(f"kept {counted(len(in_use), 'old delivery', 'old deliveries')} still in use")
            else:
                continue
            done += _vacuum(store_of(project, node).log)
            lines += [f"{node.name}: {', '.join(done)}."] if done else []
        audit.flush()
        for log in (DeltaLog(audit.folder / kind) for kind in AUDIT_TABLES):
            if log.latest_version() >= 0:
                log.snapshot().optimize.compact()
                _vacuum(log)
        if trimmed:
            reached = project.downstream(trimmed)
            report = run_locked(project, Request(tuple(n for n in project.nodes if n in reached), as_of=as_of))
            lines += [line for outcome in report.outcomes for line in (outcome.line(), *outcome.messages)]
        # A shared catalog may have lost names since they were given.
        if project.config.spark.shares_catalog:
            forget_registered(project)
        register_all(project)
    return lines or ["Nothing needed doing."]


def _expiring(known: Known, source: Source, as_of: date) -> tuple[list[Delivery], list[Delivery]]:
    """The deliveries to expire, and those past retention that a staging table has, or will have, rows from."""
    retention, ledger = source.declared.retention, known.ledger(source)
    if retention is None:
        return [], []
    old = [d for d in ledger.deliveries if d.date < as_of - timedelta(retention.days) and d.status != "expired"]
    history = needed_by_snapshots(known, source)
    old = [delivery for delivery in old if delivery.id not in history]
    needed = {d.id for d in ledger.blocking} | {d.id for d in ledger.deliveries if d.status == "unjudged"}
    for job in map(known.job, known.project.readers[source.name]):
        current, state = (
            {delivery.id for delivery in current_deliveries(job, source, ledger)},
            known.table(job.name),
        )
        needed |= state.deliveries | (current - state.staged.applied) if state else current
    in_use = [delivery for delivery in old if delivery.id in needed]
    return (old if retention.trim_derived else [d for d in old if d.id not in needed]), in_use


def _tidy_lake(known: Known, source: Source, expired: Sequence[Delivery], audit: Audit) -> list[str]:
    before, store = known.ledger(source), lake_store(known.project, source)
    gone, days = {delivery.id for delivery in expired}, dict[date, list[DataFile]]()
    delivered = {delivery.id: delivery.date for delivery in before.deliveries}
    for file in before.files:
        days.setdefault(delivered[file.deliveries[0]], []).append(file)
    files, drafts = [], {}
    with store.drafts() as folder:
        for day, own in days.items():
            for batch in batches_of([file for file in own if not gone.issuperset(file.deliveries)]):
                if len(batch) == 1 and gone.isdisjoint(batch[0].deliveries):
                    files += batch
                    continue
                draft = merge([store.folder / file.path for file in batch], folder, gone)
                drafts[path := lake_path(day, draft.name)] = draft
                ids = sorted({id for file in batch for id in file.deliveries} - gone)
                files.append(DataFile(path=path, rows=parquet.footer(draft).num_rows, deliveries=tuple(ids)))
        if not (gone or drafts):
            return []
        after = before.with_deliveries(d.model_copy(update={"status": "expired"}) for d in expired)
        after = after.model_copy(update={"files": tuple(files)})
        store.commit(after, lake_commit(before, after, source.description, audit.run_id), drafts)
    audit.record("deliveries", source.name, (delivery.event("expired") for delivery in expired))
    known.forget(source.name)
    done = [f"expired {counted(len(gone), 'delivery', 'deliveries')}"] if gone else []
    return [*done, f"{counted(len(before.files), 'file')} became {len(files):,}"]


def _compact_table(known: Known, job: Job, run_id: str) -> list[str]:
    before, store = known.table(job.name), table_store(known.project, job)
    batches = batches_of(before.files if before else ())
    if before is None or len(batches) == len(before.files):
        return []
    files, drafts = [], {}
    with store.drafts() as folder:
        for batch in batches:
            if len(batch) > 1:
                draft = merge([store.folder / file.path for file in batch], folder)
                drafts[draft.name] = draft
                merged = DataFile(
                    path=draft.name,
                    rows=sum(file.rows for file in batch),
                    faulty_rows=sum(file.faulty_rows for file in batch),
                    days=summed_by_day(pair for file in batch for pair in file.days.items()),
                    deliveries=tuple(sorted({id for file in batch for id in file.deliveries})),
                )
            files.append(merged if len(batch) > 1 else batch[0])
        after = before.model_copy(update={"files": tuple(files)})
        old = {file.path for file in before.files}
        store.commit(after, table_commit(before, after, old, run_id, changes_data=False), drafts)
    return [f"{counted(len(before.files), 'file')} became {len(files):,}"]


def _vacuum(log: DeltaLog) -> list[str]:
    """Deletes what no version of the last week needs. delta-rs would also commit, and so make a new version."""
    if log.latest_version() < 0:
        return []
    table = log.snapshot()
    dead = [log.folder / unquote(path) for path in table.vacuum(dry_run=True, full=True)]
    dead = [path for path in dead if path.suffix == ".parquet" and path.exists()]
    for path in dead:
        path.unlink()
    table.cleanup_metadata()
    return [f"deleted {counted(len(dead), 'old file')}"] if dead else []
