"""Starts a project's Airflow: the web server, the scheduler and the DAG processor."""

import sys
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from terrace.errors import PlatformError, ProjectError
from terrace.orchestration.schedules import schedules
from terrace.project.graph import Project
from terrace.services import airflow_home, processes
from terrace.warehouse.durable import replace_file

if TYPE_CHECKING:
    import httpx

SERVICE = "airflow"
_USUAL_PORT = 8080
_POOL_SLOTS = 2
# `airflow standalone` would open log servers on every interface.
_PARTS = (("api-server",), ("scheduler", "--skip-serve-logs"), ("dag-processor",))


class Airflow(BaseModel, frozen=True):
    port: int
    environment: str
    pids: frozenset[int]

    @property
    def url(self) -> str:
        return f"http://{processes.LOOPBACK}:{self.port}"


def require_airflow(project: Project) -> None:
    if find_spec("airflow") is None:
        remedy = "Run `pip install 'terrace-lakehouse[airflow]'`, or `terrace up --no-airflow` for Spark alone."
        raise ProjectError("Airflow is not installed.", remedy)
    if not any((project.root / "dags").glob("*.py")):
        remedy = "Copy dags/terrace_dags.py from a project that `terrace init` made."
        raise ProjectError("there is no DAG file, so Airflow would have nothing to run.", remedy, "dags")
    if (airflow := running_airflow(project)) and airflow.environment != project.environment:
        cause = f"Airflow is already up for the environment {airflow.environment}."
        raise ProjectError(cause, "Run `terrace down` first.")


def running_airflow(project: Project) -> Airflow | None:
    try:
        airflow = Airflow.model_validate_json(_state_file(project).read_text())
    except FileNotFoundError, ValidationError:
        return None
    alive = {process.pid for process in processes.members(project, SERVICE)}
    return airflow if airflow.pids <= alive else None


def start_airflow(project: Project) -> Airflow:
    stop_airflow(project)
    began = datetime.now(UTC)
    port = processes.choose_port("airflow", project.config.ports.airflow, _USUAL_PORT)
    airflow_home.prepare(project, port)
    migration = _start(project, "db", "migrate")
    if migration.process.wait():
        raise migration.failure("Airflow could not prepare its database")
    parts = [_start(project, *part) for part in _PARTS]
    pids = frozenset(part.process.pid for part in parts)
    airflow = Airflow(port=port, environment=project.environment, pids=pids)
    processes.wait_until("Airflow", lambda: processes.listening(port), parts)
    with signed_in(project, airflow) as api:
        processes.wait_until("Airflow", lambda: _ready(project, api, began), parts)
    replace_file(_state_file(project), airflow.model_dump_json(), mode=0o600)
    return airflow


def stop_airflow(project: Project) -> bool:
    _state_file(project).unlink(missing_ok=True)
    return processes.stop(project, SERVICE)


def create_pools(project: Project, airflow: Airflow) -> None:
    """A task in a pool that does not exist waits for ever."""
    with signed_in(project, airflow) as api:
        for name in {schedule.pool for schedule in schedules(project).values()}:
            if api.get(f"pools/{name}").is_error:
                made = api.post("pools", json={"name": name, "slots": _POOL_SLOTS})
                if made.is_error:
                    raise PlatformError(f"Airflow did not make the pool {name}: {made.text}")


def signed_in(project: Project, airflow: Airflow) -> httpx.Client:
    import httpx

    login = {"username": airflow_home.USER, "password": airflow_home.password(project)}
    try:
        answer = httpx.post(f"{airflow.url}/auth/token", json=login, timeout=60, trust_env=False)
        token = answer.raise_for_status().json()["access_token"]
    except httpx.HTTPError as error:
        remedy = "Run `terrace down`, then `terrace up`."
        raise PlatformError(f"could not sign in to Airflow at {airflow.url}: {error}", remedy) from error
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"{airflow.url}/api/v2/", headers=headers, timeout=60, trust_env=False)


def _ready(project: Project, api: httpx.Client, began: datetime) -> bool:
    def recent(moment: str | None) -> bool:
        return moment is not None and datetime.fromisoformat(moment) > began

    if not recent(api.get("monitor/health").json()["scheduler"]["latest_scheduler_heartbeat"]):
        return False
    last_dag = project.database(list(schedules(project))[-1])
    if recent(api.get(f"dags/{last_dag}").json().get("last_parsed_time")):
        return True
    for error in api.get("importErrors").json()["import_errors"]:
        if recent(error["timestamp"]) and "terrace" in error["stack_trace"].splitlines()[-1]:
            raise ProjectError(f"Airflow cannot load it: {error['stack_trace']}", place=error["filename"])
    return False


def _start(project: Project, *arguments: str) -> processes.Started:
    module = "terrace.services.scheduler" if arguments[0] == "scheduler" else "airflow"
    command = [sys.executable, "-m", module, *arguments]
    environment = airflow_home.environment(project)
    return processes.start(project, SERVICE, f"airflow-{arguments[0]}", command, environment)


def _state_file(project: Project) -> Path:
    return project.runtime_path / "airflow.json"
