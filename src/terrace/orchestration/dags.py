"""One DAG for each domain, one that maintains the warehouse, and a task group for a team's own DAG."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from airflow.exceptions import AirflowTimetableInvalid
from airflow.sdk import DAG, Asset, AssetAll, AssetAny, AssetOrTimeSchedule, TaskGroup

from terrace.errors import ProjectError
from terrace.orchestration.form import fields
from terrace.orchestration.operators import Build, Gate, Maintain
from terrace.orchestration.schedules import MAINTAIN, schedules
from terrace.orchestration.stages import domains, foreign_inputs, stages_of, tables_of
from terrace.orchestration.timetable import DomainTimetable
from terrace.plan.selectors import select
from terrace.project.config import CONFIG_FILE
from terrace.project.graph import Project
from terrace.project.load import load_project
from terrace.project.schedule import Notify, Schedule

_GUIDE = """
Each layer has two tasks. **build** computes its stale tables, and commits those that pass their checks.
**gate** shows the verdicts.

- **A red gate:** data was refused, and readers have the last good version. Its log says what failed and what to do.
- **A red build:** it could not run. Read its log, and clear the task.
- **Only the first task ran:** nothing was stale.

Trigger with an empty form to build all that is stale. For a range of dates, fill in `from` and `to`.
"""


def make_dags(inside: str | Path) -> dict[str, DAG]:
    """The DAGs of the project that holds this file or folder, by id."""
    project = load_project(Path(inside))
    dags = [*(_domain_dag(project, domain) for domain in domains(project)), _maintain_dag(project)]
    return {dag.dag_id: dag for dag in dags}


def task_group(
    inside: str | Path, *selectors: str, group_id: str = "terrace", env: str | None = None, **options: Any
) -> TaskGroup:
    """Build and gate tasks for the selected tables, in the DAG that is being written. `options` go to each task."""
    project = load_project(Path(inside), env)
    settings = project.config.schedule_of(group_id)
    defaults: Any = _task_defaults(settings) | options
    with TaskGroup(group_id, default_args=defaults) as group:
        _add_tasks(project, select(project, selectors), None)
    return group


def _domain_dag(project: Project, domain: str) -> DAG:
    schedule = schedules(project)[domain]
    timetable: Any = _timetable(domain, schedule)
    causes: list[Any] = [_asset(project, name) for name in foreign_inputs(project, domain)]
    if schedule.assets:
        causes.append(
            AssetAll(*(Asset.ref(uri=each) if "://" in each else Asset.ref(name=each) for each in schedule.assets))
        )
    if causes:
        timetable = AssetOrTimeSchedule(timetable=timetable, assets=AssetAny(*causes))
    description = f"Loads, builds and validates the stale tables of {domain}."
    with _dag(
        project, domain, schedule, schedule=timetable, description=description, params=fields(), doc_md=_GUIDE
    ) as dag:
        _add_tasks(project, tables_of(project, domain), domain)
    return dag


def _add_tasks(project: Project, tables: Sequence[str], domain: str | None) -> None:
    builds: list[Build] = []
    for stage in stages_of(project, tables):
        build = Build(
            project=project,
            domain=domain,
            stage=stage,
            first_task=builds[0].task_id if builds else None,
            outlets=[_asset(project, name) for name in stage.tables],
            # A backfill's other runs then wait in the scheduler, and hold no worker.
            max_active_tis_per_dag=None if builds else 1,
        )
        # The next build does not wait for the gate, since the engine holds back what a refused table
        # feeds. Each gate is a leaf, so any red one fails the run, or holds back what follows a group.
        build.set_downstream(Gate(project=project, stage=stage, build_task=build.task_id))
        build.set_upstream(builds[-1:])
        builds.append(build)


def _maintain_dag(project: Project) -> DAG:
    schedule = schedules(project)[MAINTAIN]
    timetable = _timetable(MAINTAIN, schedule)
    description = "Compacts and vacuums the tables, and applies each source's retention."
    with _dag(project, MAINTAIN, schedule, schedule=timetable, description=description) as dag:
        Maintain(project=project)
    return dag


def _task_defaults(settings: Schedule) -> dict[str, Any]:
    return {
        "retries": settings.retries,
        "retry_delay": timedelta(seconds=settings.retry_delay_seconds),
        "execution_timeout": timedelta(minutes=settings.timeout_minutes),
        "pool": settings.pool,
    } | ({"on_failure_callback": _notifier(settings.notify)} if settings.notify else {})


def _notifier(notify: Notify) -> Any:
    try:
        return resolve_name(notify.notifier)(**notify.model_extra or {})
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        remedy = "Give a notifier's full class name and its arguments, and install its provider."
        raise ProjectError(f"{notify.notifier} cannot be made: {error}.", remedy, CONFIG_FILE) from None


def _dag(project: Project, name: str, settings: Schedule, **own: Any) -> DAG:
    return DAG(
        project.database(name),
        catchup=False,
        max_active_runs=1,
        default_args=_task_defaults(settings) | {"owner": "terrace"},
        tags={"terrace"},
        **own,
    )


def _timetable(name: str, schedule: Schedule) -> DomainTimetable:
    timetable = DomainTimetable(schedule.schedule)
    try:
        timetable.validate()
    except AirflowTimetableInvalid:
        cause = f"the schedule of {name}, {schedule.schedule!r}, is not a cron expression."
        raise ProjectError(cause, "Write one like '0 3 * * *' or '@daily', or null.", CONFIG_FILE) from None
    return timetable


def _asset(project: Project, table: str) -> Asset:
    node = project.nodes[table]
    return Asset(project.qualified_name(node), group=node.layer.tier)
