"""Starts a project's background processes, and finds them again with all that they have spawned.

Each one inherits a mark in its environment. A process id can be reused, and a child outlives a killed
parent, so only the mark shows that a process is ours.
"""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from terrace.errors import PlatformError, ProjectError
from terrace.project.config import CONFIG_FILE
from terrace.project.graph import Project

LOOPBACK = "127.0.0.1"
_MARK = "TERRACE_SERVICE"
# These would tie a service to the Spark that the caller's shell or process happens to be connected to.
_CALLERS_OWN = ("SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED")
_START_SECONDS = 300
_GRACE_SECONDS = 10
_POLL_SECONDS = 0.2
_LINES_SHOWN = 12


@dataclass(frozen=True, slots=True)
class Started:
    process: subprocess.Popen[bytes]
    log: Path

    def failure(self, what: str) -> PlatformError:
        lines = self.log.read_text(errors="replace").splitlines()[-_LINES_SHOWN:]
        return PlatformError(f"{what}. {self.log} ends:\n" + "\n".join(lines))


def start(
    project: Project, service: str, log_name: str, command: Sequence[str], environment: Mapping[str, str]
) -> Started:
    log = project.runtime_path / "logs" / f"{log_name}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    inherited = {name: value for name, value in environment.items() if name not in _CALLERS_OWN}
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            cwd=project.runtime_path,
            # Without SPT_NOENV, Airflow's process titles overwrite the environment, and the mark with it.
            env={**inherited, _MARK: _mark(project, service), "SPT_NOENV": "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    return Started(process, log)


def wait_until(name: str, answers: Callable[[], bool], started: Sequence[Started]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not answers():
        for part in started:
            if part.process.poll() is not None:
                raise part.failure(f"{name} ended as it started")
        if time.monotonic() > deadline:
            raise started[0].failure(f"{name} did not answer in {_START_SECONDS} seconds")
        time.sleep(_POLL_SECONDS)


def members(project: Project, service: str) -> list[psutil.Process]:
    mark = _mark(project, service)
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get(_MARK) == mark:
                found.append(process)
    return found


def stop(project: Project, service: str) -> bool:
    """Ends the service, and says whether any of it was running."""
    asked: set[psutil.Process] = set()
    deadline = time.monotonic() + _GRACE_SECONDS
    # A process that is ending has lost its environment, but may still hold its port.
    while left := {*members(project, service), *filter(_alive, asked)}:
        overdue = time.monotonic() - deadline
        if overdue > _GRACE_SECONDS:
            raise PlatformError(f"these processes do not end: {', '.join(str(each.pid) for each in left)}.")
        for process in left:
            with suppress(psutil.NoSuchProcess):
                if overdue > 0:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        asked |= left
        time.sleep(_POLL_SECONDS)
    return bool(asked)


def choose_port(name: str, configured: int | None, usual: int) -> int:
    with suppress(OSError), socket.create_server((LOOPBACK, configured or usual)):
        return configured or usual
    if configured:
        cause = f"port {configured}, which `ports.{name}` asks for, is in use."
        raise ProjectError(cause, "Stop what listens there, or remove the setting to take any free port.", CONFIG_FILE)
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def _mark(project: Project, service: str) -> str:
    return f"{service}:{project.root.as_uri()}"
