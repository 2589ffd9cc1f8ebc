"""Drives a project's real services as a user does: by the command line and Airflow's REST API."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

from terrace.project.load import load_settings
from terrace.services.airflow_server import running_airflow, signed_in
from terrace.spark.launch import spark_environment, spark_submit
from tests.servers import eventually

BIN = Path(sys.executable).parent


def terrace(root, *arguments, code=0):
    done = subprocess.run([BIN / "terrace", *arguments], cwd=root, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done


def beeline(url, password, *queries):
    options = ["--outputformat=csv2", "--showHeader=false", "--silent=true", "--force=true"]
    command = [spark_submit().with_name("beeline"), "-u", url, "-n", "anyone", "-p", password, *options]
    command += [word for query in queries for word in ("-e", query)]
    done = subprocess.run(
        command, env=os.environ | spark_environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    done.stdout = re.sub(r"0: jdbc:\S*>", "", done.stdout)
    return done


def over_connect(url, query):
    """As a notebook does, in a process that knows nothing of terrace."""
    code = "import sys, json, pyspark.sql as s; rows = s.SparkSession.builder.getOrCreate().sql(sys.argv[1]).collect()"
    command = [sys.executable, "-c", f"{code}; print(json.dumps(rows, default=str))", query]
    done = subprocess.run(command, env=os.environ | {"SPARK_REMOTE": url}, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


class Live:
    def __init__(self, root, api=None):
        self.root = root
        self.project = load_settings(root)
        self.airflow = running_airflow(self.project)
        self.api = api or signed_in(self.project, self.airflow)

    def call(self, method, path, body=None, **query):
        answer = self.api.request(method, path, json=body, params=query)
        assert answer.is_success, answer.text
        return answer.json()

    def trigger(self, dag, **form):
        run = self.call("POST", f"dags/{dag}/dagRuns", {"logical_date": None, "conf": form})
        return Run(self, dag, run["dag_run_id"])

    def runs(self, dag, **filters):
        found = self.call("GET", f"dags/{dag}/dagRuns", limit=100, **filters)["dag_runs"]
        return [Run(self, dag, run["dag_run_id"]) for run in found]

    def airflow_cli(self, *arguments):
        own = {"AIRFLOW_HOME": str(self.root / ".terrace" / "airflow")}
        done = subprocess.run([BIN / "airflow", *arguments], env=os.environ | own, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def sql(self, query):
        rows = json.loads(terrace(self.root, "sql", query, "--format", "json").stdout)
        return [tuple(row.values()) for row in rows]

    def commits(self):
        """Every version of every table, but for the audit tables."""
        found = self.project.warehouse_path.rglob("_delta_log/*.json")
        return {path for path in found if "audit" not in path.relative_to(self.project.warehouse_path).parts}


class Run:
    def __init__(self, live, dag, run_id):
        self.live = live
        self.dag = dag
        self.id = run_id
        self.path = f"dags/{dag}/dagRuns/{quote(run_id)}"

    def ended(self):
        """The run's last state."""
        eventually(lambda: self.live.call("GET", self.path)["state"] in ("success", "failed"))
        return self.live.call("GET", self.path)["state"]

    def tasks(self):
        found = self.live.call("GET", f"{self.path}/taskInstances")["task_instances"]
        return {task["task_id"]: task for task in found}

    def states(self):
        return {name: task["state"] for name, task in self.tasks().items()}

    def log(self, task, attempt=1):
        return json.dumps(self.live.call("GET", f"{self.path}/taskInstances/{task}/logs/{attempt}")["content"])

    def link(self, task):
        return self.live.call("GET", f"{self.path}/taskInstances/{task}/links")["extra_links"]["Data Docs"]

    def clear(self, task):
        what = {"dag_run_id": self.id, "task_ids": [task], "include_downstream": True}
        how = {"dry_run": False, "only_failed": False, "reset_dag_runs": True}
        self.live.call("POST", f"dags/{self.dag}/clearTaskInstances", what | how)

    def mark_failed(self, task):
        self.live.call("PATCH", f"{self.path}/taskInstances/{task}", {"new_state": "failed"})
