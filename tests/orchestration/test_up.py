"""What `terrace up` and `terrace down` do without Airflow."""

import subprocess
import sys

import psutil
import pytest

from terrace.project.load import load_settings
from terrace.spark.server import running_server
from tests.orchestration.live import terrace
from tests.orchestration.projects import add_domain, new_project, write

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


@pytest.mark.slow
def test_spark_alone_needs_no_airflow(tmp_path):
    add_domain(new_project(tmp_path), "shop")
    try:
        started = without_airflow(tmp_path, "up", "--no-airflow")
        assert started.returncode == 0, started.stderr
        server = psutil.Process(running_server(load_settings(tmp_path)).pid)
    finally:
        stopped = without_airflow(tmp_path, "down")

    assert "Stopped Spark." in stopped.stderr
    assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE
