"""Brings a project's services up and down together."""

from collections.abc import Callable

from filelock import FileLock

from terrace.project.graph import Project
from terrace.services.airflow_server import (
    Airflow,
    create_pools,
    require_airflow,
    running_airflow,
    start_airflow,
    stop_airflow,
)
from terrace.services.spark_server import start_spark, stop_spark
from terrace.spark.jars import cache_folder
from terrace.spark.server import running_server


def bring_up(project: Project, with_airflow: bool, say: Callable[[str], None]) -> Airflow | None:
    """Starts what is not running. A service that fails to start is stopped again."""
    with _lock():
        if with_airflow:
            require_airflow(project)
        # Spark comes first, or a run that Airflow resumes would start a JVM of its own.
        if not project.config.spark.remote and running_server(project) is None:
            say("Starting Spark")
            _start_or_stop(project, start_spark, stop_spark)
        airflow = running_airflow(project)
        if with_airflow:
            if airflow is None:
                say("Starting Airflow")
                airflow = _start_or_stop(project, start_airflow, stop_airflow)
            create_pools(project, airflow)
        return airflow


def bring_down(project: Project) -> list[str]:
    """The names of the services that were running. Airflow goes first, so its tasks can cancel their work."""
    with _lock():
        return [name for name, stop in (("Airflow", stop_airflow), ("Spark", stop_spark)) if stop(project)]


def _start_or_stop[Service](
    project: Project, start: Callable[[Project], Service], stop: Callable[[Project], bool]
) -> Service:
    try:
        return start(project)
    except BaseException:
        stop(project)
        raise


def _lock() -> FileLock:
    """One for all of a user's projects, or two that start together would choose the same free ports."""
    return FileLock(cache_folder() / "services.lock")
