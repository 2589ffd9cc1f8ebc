import os
import socket
import subprocess
import sys

import pytest

from terrace.errors import PlatformError
from terrace.project.load import load_settings
from terrace.services import processes
from tests.orchestration.projects import new_project

SLEEP = [sys.executable, "-c", "import time; time.sleep(60)"]


@pytest.fixture
def project(tmp_path):
    return load_settings(new_project(tmp_path / "one"))


def test_stop_ends_an_orphan_in_its_own_session(project):
    spawn = f"import subprocess; subprocess.Popen({SLEEP}, start_new_session=True)"
    processes.start(project, "test", "test", [sys.executable, "-c", spawn], os.environ).process.wait()
    assert len(processes.members(project, "test")) == 1

    assert processes.stop(project, "test")
    assert processes.members(project, "test") == []
    assert not processes.stop(project, "test")


def test_stop_leaves_the_same_command_alone_when_it_is_not_this_projects(project, tmp_path):
    neighbour = load_settings(new_project(tmp_path / "two"))
    others = [processes.start(neighbour, "test", "test", SLEEP, os.environ).process, subprocess.Popen(SLEEP)]
    ours = processes.start(project, "test", "test", SLEEP, os.environ).process
    try:
        processes.stop(project, "test")

        assert ours.poll() is not None
        assert [other.poll() for other in others] == [None, None]
    finally:
        for other in others:
            other.kill()
            other.wait()


def test_a_service_that_dies_at_its_start_shows_its_log(project):
    dying = processes.start(project, "test", "test", [sys.executable, "-c", "exit('no heap')"], os.environ)

    with pytest.raises(PlatformError, match=r"(?s)Spark ended as it started.*test\.log.*no heap"):
        processes.wait_until("Spark", lambda: False, [dying])


def test_the_usual_port_is_used_only_while_it_is_free():
    with socket.create_server((processes.LOOPBACK, 0)) as holder:
        usual = holder.getsockname()[1]
        assert processes.choose_port("spark", None, usual) != usual

    assert processes.choose_port("spark", None, usual) == usual
