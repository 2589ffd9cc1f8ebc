"""A daily run through a warm Airflow, against the same run from a cold command line."""

import time
from urllib.parse import quote

import httpx
import psutil

from benchmarks.contenders.terrace_project import Terrace, terrace
from benchmarks.measure import CannotRun, measure, watching
from benchmarks.works.scenario import Scenario
from terrace.project.load import load_settings
from terrace.services.airflow_server import running_airflow, signed_in
from terrace.spark.server import running_server

POLL_SECONDS = 0.5
TIMEOUT_SECONDS = 1800


def measure_airflow(scenario: Scenario, contender: Terrace, runs: int) -> None:
    # The two cannot alternate, since the command line uses the warm server while it is up.
    for _ in range(runs):
        scenario.deliver()
        scenario.take_turns(
            "airflow",
            lambda each: each.daily_run(scenario.today),
            lambda each: each is contender,
            is_compared=False,
        )
    with scenario.results.attempt(scenario.case, "airflow", "airflow"):
        try:
            measure(terrace(contender.root, "up"), leaves_servers=True)
            _measure_warm(scenario, contender, runs)
        finally:
            measure(terrace(contender.root, "down"))


def _measure_warm(scenario: Scenario, contender: Terrace, runs: int) -> None:
    project = load_settings(contender.root)
    airflow, spark = running_airflow(project), running_server(project)
    assert airflow and spark
    api = signed_in(project, airflow)
    servers = [psutil.Process(pid) for pid in (*airflow.pids, spark.pid)]
    for is_warm in (False, *[True] * runs):
        scenario.deliver()
        with watching(servers, set()) as run:
            _run_dag(api, contender.pipeline.name)
        scenario.verify(contender, is_compared=False)
        if is_warm:
            scenario.results.record(scenario.case, "airflow", "airflow", run)


def _run_dag(api: httpx.Client, dag: str) -> None:
    run = api.post(f"dags/{dag}/dagRuns", json={"logical_date": None}).raise_for_status().json()
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while run["state"] in ("queued", "running") and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        run = api.get(f"dags/{dag}/dagRuns/{quote(run['dag_run_id'])}").raise_for_status().json()
    if run["state"] != "success":
        raise CannotRun(f"the DAG's run is {run['state']}.")
