"""Runs the chosen tables in the graph's order, several at a time."""

import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter

from terrace.build.context import Context
from terrace.errors import PlatformError
from terrace.gates.pages import write_index
from terrace.plan.opt_outs import with_opt_outs
from terrace.plan.request import Request
from terrace.project.graph import Node, Project
from terrace.project.jobs import Job
from terrace.run.enforce import enforce, enforce_elsewhere
from terrace.run.lineage_events import lineage_events
from terrace.run.outcomes import Outcome, Report
from terrace.run.steps import run_job, run_source
from terrace.site.pages import refresh_site
from terrace.spark.catalog import register_all
from terrace.spark.failures import explain, explained
from terrace.warehouse.audit import Audit
from terrace.warehouse.erased import erasure_notices
from terrace.warehouse.layout import audit_folder, docs_folder
from terrace.warehouse.lock import writer_lock
from terrace.warehouse.orphans import orphan_notices

logger = logging.getLogger(__name__)

type Progress = Callable[[Outcome], None]


def run(project: Project, request: Request, progress: Progress | None = None) -> Report:
    with lineage_events(project) as emit, writer_lock(project):
        for notice in (*orphan_notices(project), *erasure_notices(project)):
            logger.warning(notice)

        def tell(outcome: Outcome) -> None:
            emit(outcome)
            if progress:
                progress(outcome)

        report = run_locked(project, request, tell)
    if project.is_production:
        for outcome in enforce_elsewhere(project, request.run_id):
            logger.warning("%s is withdrawn. %s", outcome.table, outcome.messages[-1])
    return report


def run_locked(project: Project, request: Request, progress: Progress | None = None) -> Report:
    asked, request = request.tables, with_opt_outs(project, request)

    def is_news(outcome: Outcome) -> bool:
        return outcome.table in asked or outcome.status not in ("fresh", "waiting")

    def tell(outcome: Outcome) -> None:
        if progress and is_news(outcome):
            progress(outcome)

    outcomes = _run_request(project, request, tell)
    outcomes |= enforce(project, request, outcomes, lambda own: _run_request(project, own, tell), tell)
    Audit(audit_folder(project), request.run_id).flush()
    if any(outcome.seconds or outcome.status == "withdrawn" for outcome in outcomes.values()):
        write_index(docs_folder(project))
        refresh_site(project, request.as_of)
    report = Report(outcomes=tuple(filter(is_news, map(outcomes.__getitem__, dict.fromkeys((*asked, *outcomes))))))
    if not any(outcome.error_code == PlatformError.exit_code for outcome in report.outcomes):
        with explained(project.root):
            register_all(project)
    return report


def _run_request(project: Project, request: Request, progress: Progress) -> dict[str, Outcome]:
    with Context(project, request) as context:
        return _run_tables(context, progress)


def _run_tables(context: Context, progress: Progress) -> dict[str, Outcome]:
    project, chosen = context.project, set(context.request.tables)
    # Unchosen tables stay in the graph, so that the order holds across them.
    order = TopologicalSorter({name: node.inputs for name, node in project.nodes.items()})
    order.prepare()
    outcomes: dict[str, Outcome] = {}
    running: set[Future[Outcome]] = set()
    with ThreadPoolExecutor(project.config.spark.threads) as pool:
        try:
            while order.is_active():
                for name in order.get_ready():
                    if name in chosen:
                        running.add(pool.submit(_run_table, context, name, outcomes, progress))
                    else:
                        order.done(name)
                done, running = wait(running, return_when=FIRST_COMPLETED)
                for outcome in (future.result() for future in done):
                    outcomes[outcome.table] = outcome
                    order.done(outcome.table)
                    progress(outcome)
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            # A build can start its next query just after a cancel, so cancel until all have ended.
            while any(future.running() for future in running):
                context.cancel()
                wait(running, timeout=0.3)
            raise
    return outcomes


def _run_table(context: Context, name: str, earlier: Mapping[str, Outcome], progress: Progress) -> Outcome:
    node, started, worked = context.project.nodes[name], time.monotonic(), []

    def announce() -> None:
        worked.append(True)
        progress(Outcome(table=name, status="building"))

    try:
        if isinstance(node, Job):
            outcome = run_job(context, node, earlier, announce)
        else:
            outcome = run_source(context, node, announce)
    except Exception as error:
        context.stop_if_cancelled()
        context.raise_if_unable_to_start()
        context.known.forget(name)
        problem = explain(error, context.project.root, node.file, not _has_secrets(context.project, node))
        outcome = Outcome(table=name, status="failed", messages=(str(problem),), error_code=problem.exit_code)
    if worked or outcome.status == "revalidated":
        outcome.seconds = time.monotonic() - started
        facts = outcome.model_dump(include={"status", "dates", "rows", "seconds"})
        context.audit.record("runs", name, [facts | {"message": "\n".join(outcome.messages)}])
    return outcome


def _has_secrets(project: Project, node: Node) -> bool:
    behind = map(project.nodes.__getitem__, project.upstream([node.name]))
    is_masked = isinstance(node, Job) and bool(node.declared.mask)
    return is_masked or any(each.declared.person or each.declared.personal for each in behind)
