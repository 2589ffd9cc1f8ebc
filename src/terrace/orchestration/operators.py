"""The tasks: thin callers of the engine, which they import only when they run."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from airflow.sdk import BaseOperator, BaseOperatorLink, Context
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException, DownstreamTasksSkipped

from terrace import credentials
from terrace.errors import PlatformError, ProjectError
from terrace.orchestration.backfill import Backfill, backfill_of
from terrace.orchestration.connections import connection_field
from terrace.orchestration.data_docs import docs_url
from terrace.orchestration.form import Form, read_form
from terrace.orchestration.stages import Stage
from terrace.project.graph import Project
from terrace.run.outcomes import Outcome, Report

_WHAT_TO_DO = (
    "Readers still have the last good version. Have the file sent again, or mend the job, and then trigger the DAG. "
    "If the data is right after all, trigger it with `waive` set to the table's name."
)
_REPORT = "report"
# Even an unchanged table is news to a reader that its refusal held back.
_WORKED_ON = ("built", "unchanged", "revalidated", "relabelled")


class Build(BaseOperator):
    """Validates and commits one stage. It is red only if it could not run. In a team's own DAG it has no `domain`."""

    def __init__(
        self, *, project: Project, domain: str | None, stage: Stage, first_task: str | None, **options: Any
    ) -> None:
        doc = f"Builds what is stale in {', '.join(f'`{name}`' for name in stage.tables)}."
        super().__init__(task_id=f"build_{stage.name}", doc_md=doc, **options)
        self.project = project
        self.domain = domain
        self.stage = stage
        self.first_task = first_task

    def execute(self, context: Context) -> None:
        ti = context["ti"]
        with _engine_call():
            outcomes = self._turn(context)
        ti.xcom_push(_REPORT, Report(outcomes=tuple(outcomes or ())).model_dump_json())
        own = [outcome for outcome in outcomes or [] if outcome.table in self.stage.tables]
        # An earlier try may have committed a table and died before it could tell anyone.
        news = (*_WORKED_ON, "fresh") if ti.try_number > 1 else _WORKED_ON
        changed = {self.project.qualified_name(self.project.nodes[o.table]) for o in own if o.status in news}
        # Airflow announces every outlet. Announcing only news lets domains that read each other settle.
        self.outlets = [asset for asset in self.outlets if asset.name in changed]
        if outcomes is None:
            self.log.info("Nothing is stale, so the run ends here.")
            rest = sorted(self.get_flat_relative_ids(upstream=False))
            raise DownstreamTasksSkipped(tasks=rest)  # type: ignore[no-untyped-call]
        if failed := [outcome for outcome in own if outcome.error_code]:
            retry = any(outcome.error_code == PlatformError.exit_code for outcome in failed)
            raise (PlatformError if retry else AirflowFailException)(_describe(self.project, failed))

    def _turn(self, context: Context) -> list[Outcome] | None:
        if self.domain is None:
            # The form, the backfill and the tasks that follow are the team's own, so none is read or skipped.
            return self._build(Form(self.stage.tables))
        form = read_form(self.project, self.domain, context["params"])
        return self._go_on(context, form, self.first_task) if self.first_task else self._begin(context, form)

    def _begin(self, context: Context, form: Form) -> list[Outcome] | None:
        """The first task of a run. None means that the whole run has nothing to do."""
        from terrace.plan.forecast import has_work
        from terrace.plan.request import Request
        from terrace.warehouse.orphans import orphan_notices

        ti = context["ti"]
        backfill = _backfill(context, self.task_id)
        # A waiver is for the data that the operator saw, so a rerun must not extend it to later data.
        if ti.try_number == 1 and not (backfill and backfill.is_built):
            self._waive(form, context["dag_run"].triggering_user_name or "airflow")
        if backfill:
            # One forced pass serves every run of a backfill, unless an operator clears this one.
            force = form.force and (ti.try_number > 1 or not backfill.is_built)
            form = replace(form, dates=backfill.dates, force=force)
        if not has_work(self.project, Request(form.tables, form.dates, form.force)):
            for notice in orphan_notices(self.project):
                self.log.warning("%s", notice)
            return None
        # A backfill does every stage now, so that its other runs find nothing left.
        return self._build(form if backfill else self._narrowed(form))

    def _go_on(self, context: Context, form: Form, first_task: str) -> list[Outcome]:
        backfill = _backfill(context, first_task)
        if backfill is None:
            return self._build(self._narrowed(form))
        earlier = {outcome.table: outcome for outcome in _outcomes(context, first_task)}
        now = self._build(replace(self._narrowed(form), dates=backfill.dates, force=False))
        return [earlier.get(outcome.table, outcome) if outcome.status == "fresh" else outcome for outcome in now]

    def _narrowed(self, form: Form) -> Form:
        return replace(form, tables=tuple(name for name in form.tables if name in self.stage.tables))

    def _build(self, form: Form) -> list[Outcome]:
        from terrace.plan.request import Request
        from terrace.run.runner import run

        if not form.tables:
            return []
        self.log.info("Building what is stale in %s.", form.dates or "all dates")
        request = Request(form.tables, form.dates, form.force)
        return list(run(self.project, request, lambda outcome: self.log.info("%s", outcome.line())).outcomes)

    def _waive(self, form: Form, who: str) -> None:
        for table, expectation in form.waivers:
            from terrace.run.waive import waive

            for line in waive(self.project, table, expectation, form.reason, who):
                self.log.info("%s", line)


class DataDocsLink(BaseOperatorLink):
    name = "Data Docs"

    def get_link(self, operator: BaseOperator, *, ti_key: Any) -> str:
        assert isinstance(operator, Gate)
        return docs_url(operator.project, operator.docs_page)


class Gate(BaseOperator):
    """Shows a stage's verdicts. It is red if data was refused, and skipped if a table was held back."""

    operator_extra_links = (DataDocsLink(),)

    def __init__(self, *, project: Project, stage: Stage, build_task: str, **options: Any) -> None:
        super().__init__(task_id=f"gate_{stage.name}", retries=0, **options)
        self.project = project
        self.stage = stage
        self.build_task = build_task
        self.docs_page: str | None = None

    def execute(self, context: Context) -> None:
        outcomes = [each for each in _outcomes(context, self.build_task) if each.table in self.stage.tables]
        refused = [outcome for outcome in outcomes if outcome.status in ("refused", "withdrawn")]
        if refused or len(outcomes) == 1:
            self.docs_page = (refused or outcomes)[0].docs_page
        for outcome in outcomes:
            (self.log.error if outcome in refused else self.log.info)("%s", _describe(self.project, [outcome]))
        if refused:
            self.log.error(_WHAT_TO_DO)
            raise AirflowFailException(_describe(self.project, refused))
        if late := [outcome for outcome in outcomes if outcome.is_late]:
            # A delivery that is late with only a warning leaves the gate green, but someone should still hear of it.
            for notify in self.on_failure_callback:
                notify(context | {"exception": _describe(self.project, late)})
        if blocked := [outcome.table for outcome in outcomes if outcome.status == "blocked"]:
            raise AirflowSkipException(f"Held back by a table that is not built: {', '.join(blocked)}.")


class Maintain(BaseOperator):
    def __init__(self, *, project: Project, **options: Any) -> None:
        super().__init__(task_id="maintain", **options)
        self.project = project

    def execute(self, context: Context) -> None:
        from terrace.run.maintain import maintain

        with _engine_call():
            for line in maintain(self.project):
                self.log.info("%s", line)


@contextmanager
def _engine_call() -> Iterator[None]:
    # Importing Great Expectations logs hundreds of lines.
    logging.getLogger("great_expectations").setLevel(logging.WARNING)
    # Airflow's own handler lets the task run on. The engine cancels its Spark work on any exception.
    credentials.connection_lookup = connection_field
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except ProjectError as error:
        raise AirflowFailException(str(error)) from None
    finally:
        credentials.connection_lookup = None
        signal.signal(signal.SIGTERM, previous)


def _backfill(context: Context, first_task: str) -> Backfill | None:
    if context["dag_run"].run_type != "backfill":
        return None
    ti = context["ti"]
    states = ti.get_task_states(ti.dag_id, task_ids=[first_task])
    return backfill_of(ti.run_id, {run: tasks[first_task] for run, tasks in states.items()})


def _outcomes(context: Context, task_id: str) -> list[Outcome]:
    report = context["ti"].xcom_pull(task_id, key=_REPORT)
    return list(Report.model_validate_json(report).outcomes) if report else []


def _describe(project: Project, outcomes: list[Outcome]) -> str:
    lines = []
    for outcome in outcomes:
        lines += [outcome.line(), *outcome.messages]
        if outcome.docs_page:
            lines.append(f"Data Docs: {docs_url(project, outcome.docs_page)}")
    return "\n".join(lines)
