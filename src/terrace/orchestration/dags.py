"""One DAG for each domain, and one that maintains the warehouse."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from airflow.exceptions import AirflowTimetableInvalid
from airflow.sdk import DAG, Asset, AssetAny, AssetOrTimeSchedule

from terrace.errors import ProjectError
from terrace.orchestration.form import fields
from terrace.orchestration.operators import Build, Gate, Maintain
from terrace.orchestration.schedules import MAINTAIN, schedules
from terrace.orchestration.stages import domains, foreign_inputs, stages_of
from terrace.orchestration.timetable import DomainTimetable
from terrace.project.config import CONFIG_FILE
from terrace.project.graph import Project
from terrace.project.load import load_project
from terrace.project.schedule import Schedule


def make_dags(inside: str | Path) -> dict[str, DAG]:
    """The DAGs of the project that holds this file or folder, by id."""
    project = load_project(Path(inside))
    dags = [*(_domain_dag(project, domain) for domain in domains(project)), _maintain_dag(project)]
    return {dag.dag_id: dag for dag in dags}


def _domain_dag(project: Project, domain: str) -> DAG:
    schedule = schedules(project)[domain]
    timetable: Any = _timetable(domain, schedule)
    if inputs := foreign_inputs(project, domain):
        assets = AssetAny(*(_asset(project, name) for name in inputs))
        timetable = AssetOrTimeSchedule(timetable=timetable, assets=assets)
    description = f"Loads, builds and validates the stale tables of {domain}."
    with _dag(project, domain, schedule, schedule=timetable, description=description, params=fields()) as dag:
        builds: list[Build] = []
        for stage in stages_of(project, domain):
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
            # feeds. Each gate is a leaf, so any red one fails the run.
            build.set_downstream(Gate(project=project, stage=stage, build_task=build.task_id))
            build.set_upstream(builds[-1:])
            builds.append(build)
    return dag


def _maintain_dag(project: Project) -> DAG:
    schedule = schedules(project)[MAINTAIN]
    timetable = _timetable(MAINTAIN, schedule)
    description = "Compacts and vacuums the tables, and applies each source's retention."
    with _dag(project, MAINTAIN, schedule, schedule=timetable, description=description) as dag:
        Maintain(project=project)
    return dag


def _dag(project: Project, name: str, settings: Schedule, **own: Any) -> DAG:
    defaults = {
        "owner": "terrace",
        "retries": settings.retries,
        "retry_delay": timedelta(seconds=settings.retry_delay_seconds),
        "execution_timeout": timedelta(minutes=settings.timeout_minutes),
        "pool": settings.pool,
    }
    return DAG(
        project.database(name),
        catchup=False,
        max_active_runs=1,
        default_args=defaults,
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
