"""What `terrace up` and `terrace down` do without Airflow."""

import os
import shlex
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address
from pathlib import Path

import duckdb
import duckdb_extension_delta
import psutil
import pytest

from terrace.project.load import load_settings
from terrace.spark.launch import spark_environment
from terrace.spark.server import running_server
from tests.orchestration.live import beeline, over_connect, terrace
from tests.orchestration.projects import add_domain, deliver, new_project, write
from tests.sandbox import Sandbox

WITHOUT_AIRFLOW = "import sys; sys.modules['airflow'] = None; from terrace.cli import main; main()"


def without_airflow(root, *arguments):
    command = [sys.executable, "-c", WITHOUT_AIRFLOW, *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def test_up_names_the_missing_extra_before_it_starts_anything(tmp_path):
    refused = without_airflow(new_project(tmp_path), "up")

    assert refused.returncode == 2
    assert "terrace-lakehouse[airflow]" in refused.stderr
    assert running_server(load_settings(tmp_path)) is None


def test_down_works_while_the_configuration_is_broken(tmp_path):
    write(tmp_path, "conf/terrace.yml", "schedules: [")

    assert "Nothing was running" in terrace(tmp_path, "down").stderr


def test_a_port_that_is_asked_for_and_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        write(tmp_path, "conf/terrace.yml", f"ports: {{jdbc: {port}}}")
        assert (
            f"port {port}, which `ports.jdbc` asks for, is in use"
            in terrace(tmp_path, "up", "--no-airflow", code=2).stderr
        )


@pytest.mark.slow
def test_two_projects_are_up_at_once_and_five_tools_read_the_same_gold(tmp_path):
    root, other = new_project(tmp_path / "a café"), new_project(tmp_path / "other")
    add_domain(root, "shop")
    query = "select day, amount from reporting.fct_shop_days order by day"
    try:
        started = without_airflow(root, "up", "--no-airflow")
        assert started.returncode == 0, started.stderr
        printed = {line[:11].strip(): line[11:] for line in started.stdout.splitlines()}
        terrace(other, "up", "--no-airflow")
        server, neighbour = (running_server(load_settings(each)) for each in (root, other))
        for each in (server, neighbour):
            listening = {c.laddr for c in psutil.Process(each.pid).net_connections() if c.status == "LISTEN"}
            assert {each.port, each.jdbc_port} <= {address.port for address in listening}
            assert all(ip_address(address.ip).is_loopback for address in listening)
        terrace(other, "down")

        url, token = printed["JDBC"].partition(",")[0], (root / ".terrace/spark-token").read_text()
        assert beeline(url, neighbour.token, "select 1").returncode != 0
        with pytest.raises(Exception, match="UNAUTHENTICATED"):
            over_connect(f"sc://localhost:{server.port}", "select 1")
        deliver(root, "shop", "2026-03-01", ("a", 30), ("b", 40))
        terrace(root, "run")
        assert beeline(url, token, query).stdout.split() == ["2026-03-01,70"]
        deliver(root, "shop", "2026-03-02", ("a", 31, "2026-03-01"), ("c", 5))
        with ThreadPoolExecutor() as pool:
            writing, seen = pool.submit(terrace, root, "run"), []
            while not writing.done():
                seen.append(over_connect(server.url, query))
        writing.result()
        assert seen
        assert all(rows in ([["2026-03-01", 70]], [["2026-03-01", 71], ["2026-03-02", 5]]) for rows in seen)

        expected, folder = ["2026-03-01,71", "2026-03-02,5"], root / "warehouse/reporting/fct_shop_days"
        assert beeline(url, token, query).stdout.split() == expected
        assert as_lines(over_connect(server.url, query)) == expected
        shell = subprocess.run(
            [*shlex.split(printed["spark-sql"]), "-e", query],
            cwd=tmp_path,
            env=os.environ | spark_environment(),
            capture_output=True,
            text=True,
        )
        assert shell.stdout.replace("\t", ",").split() == expected, shell.stderr[-3000:]
        assert as_lines(Sandbox(root).rows("fct_shop_days")) == expected
        (extension,) = Path(duckdb_extension_delta.__file__).parent.rglob("delta.duckdb_extension")
        with duckdb.connect() as duck:
            duck.load_extension(str(extension))
            assert (
                as_lines(duck.execute("select * from delta_scan(?) order by day", [str(folder)]).fetchall()) == expected
            )
        process = psutil.Process(server.pid)
    finally:
        terrace(other, "down")
        stopped = without_airflow(root, "down")

    assert "Stopped Spark." in stopped.stderr
    assert not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def as_lines(rows):
    return [",".join(map(str, row)) for row in rows]
