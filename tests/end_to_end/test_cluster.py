"""The same project on a standalone cluster, with S3 storage and a metastore on PostgreSQL."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder

from samples import payments
from terrace.errors import PlatformError
from terrace.project.load import load_project
from terrace.warehouse import lease
from terrace.warehouse.durable import create_file, replace_file
from terrace.warehouse.layout import table_folder
from terrace.warehouse.lock import writer_lock
from tests import servers
from tests.pipelines.reference import MASK_KEY, reference_project
from tests.sandbox import TERRACE, Sandbox

pytestmark = pytest.mark.slow

SPELT = {
    "jobs/_words.py": """
        def backwards(text):
            return text[::-1]
    """,
    "jobs/gold/reporting/payments/dim_currency.py": '''
        from pyspark.sql import functions as F

        from jobs._words import backwards
        from terrace import table


        @table(grain=["currency"])
        def dim_currency(stg_stripe_payments):
            """One row per currency, with a column that the project's own Python computes on the executors."""
            return stg_stripe_payments.select("currency", F.udf(backwards)("currency").alias("reversed")).distinct()
    ''',
}


@pytest.fixture(scope="module")
def store():
    with servers.s3("lake") as server:
        yield server


@pytest.fixture
def locations(store, monkeypatch, request):
    monkeypatch.setenv("LAKE_SECRET", store.secret_key)
    s3 = {"endpoint": store.endpoint, "region": "eu-west-2", "access_key": store.access_key}
    places = {name: f"s3://lake/{request.node.name[5:25]} é/{name}" for name in ("landing", "warehouse")}
    return places | {"s3": s3 | {"secret_key": "${LAKE_SECRET}"}, "settle_seconds": 0}


def table_rows(project, name):
    folder = table_folder(project, project.nodes[name])
    options = folder.account.delta_options if hasattr(folder, "account") else None
    table = DeltaTable(folder.as_uri(), storage_options=options)
    rows = pa.table(QueryBuilder().register("t", table).execute("select * from t")).to_pylist()
    return sorted(json.dumps(row | {"arrived_at": None}, default=str) for row in rows)


def is_running_a_task(home):
    logs = [path.read_text(errors="replace") for path in home.glob("*/*/stderr")]
    return any(log.count("Running task") > log.count("Finished task") > 0 for log in logs)


def test_payments_on_a_cluster_equal_a_local_run_though_a_worker_is_killed(
    tmp_path, spark, store, locations, monkeypatch
):
    monkeypatch.setenv("TERRACE_MASK_KEY", MASK_KEY)
    box = reference_project(tmp_path / "project")
    for path, text in SPELT.items():
        box.write(path, text)
    payments.write_demo(box.root / "landing")
    built = [name for name, outcome in box.run("payments").items() if not name.startswith("raw_")]
    expected = {name: table_rows(box.project, name) for name in built}
    assert ("GBP", "PBG") in box.rows("dim_currency")
    store.files.put(f"{box.root}/landing/", locations["landing"], recursive=True)

    with servers.postgres() as database, servers.standalone(tmp_path / "cluster") as cluster:
        metastore = {"url": database.jdbc(), "user": database.user, "password": "${METASTORE_PASSWORD}"}
        quick = {"spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1", "spark.sql.shuffle.partitions": 4}
        settings = {"locations": locations, "spark": {"master": cluster.url, "metastore": metastore, "conf": quick}}
        monkeypatch.setenv("TERRACE_CONFIG", str(box.write("cluster.yml", json.dumps(settings))))
        monkeypatch.setenv("METASTORE_PASSWORD", database.password)
        monkeypatch.setenv("SPARK_LOCAL_IP", servers.LOOPBACK)
        with servers.running([TERRACE, "run", "payments"], tmp_path / "run.log", cwd=box.root) as run:
            busy = servers.eventually(
                lambda: run.poll() is not None or list(filter(is_running_a_task, cluster.workers)), 600
            )
            assert run.poll() is None, (tmp_path / "run.log").read_text()
            commands = str([child.as_dict(["cmdline"]) for child in psutil.Process(run.pid).children(recursive=True)])
            os.killpg(cluster.workers[busy[0]].pid, signal.SIGKILL)
            assert run.wait(900) == 0, (tmp_path / "run.log").read_text()

        assert {name: table_rows(box.project, name) for name in built} == expected
        assert "Lost executor" in (box.root / ".terrace/logs/spark.log").read_text()
        names = database.execute('select "NAME", "TBL_NAME" from "TBLS" join "DBS" using ("DB_ID")')
        assert {("reporting", "fct_monthly_revenue"), ("raw", "raw_stripe_payments")} <= set(names)
        logs = [*tmp_path.rglob("*.log"), *tmp_path.glob("cluster/*/*/*/std*")]
        written = commands + "".join(path.read_text(errors="replace") for path in logs)
        assert database.password not in written
        assert store.secret_key not in written

    # With nothing stale, no Spark is needed, and the cluster is gone.
    assert {outcome.status for outcome in box.run("payments").values()} == {"fresh"}
    box.write("cluster.yml", json.dumps({"locations": locations}))
    assert "deleted" not in box.call("maintain")
    assert {name: table_rows(box.project, name) for name in built} == expected


@pytest.fixture
def project(tmp_path, locations, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS", 3.0)
    return Sandbox(tmp_path, {"conf/terrace.yml": json.dumps({"locations": locations})}).project


def test_writers_take_turns_for_longer_than_a_lease(project):
    def hold(seconds):
        with writer_lock(replace(project)):
            start = time.monotonic()
            time.sleep(seconds)
            return start, time.monotonic()

    with ThreadPoolExecutor(3) as pool:
        first, second, third = sorted(pool.map(hold, (4.5, 0.3, 0.3)))
    assert first[1] < second[0] and second[1] < third[0]


def test_a_frozen_holder_loses_the_lock_and_writes_nothing_when_it_wakes(project):
    script = """
from pathlib import Path
from terrace.project.load import load_project
from terrace.warehouse import durable, lease, lock
lease.SECONDS, project = 3.0, load_project(Path())
with lock.writer_lock(project):
    print("holding", flush=True)
    input()
    durable.replace_file(project.warehouse_path / "note", "late")
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    holder = subprocess.Popen([sys.executable, "-c", script], cwd=project.root, text=True, **pipes)
    try:
        assert holder.stdout.readline() == "holding\n"
        holder.send_signal(signal.SIGSTOP)
        with writer_lock(project):
            replace_file(project.warehouse_path / "note", "current")
            holder.send_signal(signal.SIGCONT)
            assert "lock could not be renewed" in holder.communicate("\n", 60)[1]
    finally:
        holder.kill()
    assert (project.warehouse_path / "note").read_text() == "current"


def test_only_one_of_two_commits_of_a_version_is_made(project):
    create_file(entry := project.warehouse_path / "0.json", "first")
    with pytest.raises(FileExistsError):
        create_file(entry, "second")
    assert entry.read_text() == "first"


def test_a_wrong_key_is_named_as_a_storage_failure_and_not_shown(project, monkeypatch):
    monkeypatch.setenv("LAKE_SECRET", "not-the-secret")
    with (
        pytest.raises(PlatformError, match=r"s3a://lake/.*storage failed") as raised,
        writer_lock(load_project(project.root)),
    ):
        pass
    assert "not-the-secret" not in str(raised.value)
