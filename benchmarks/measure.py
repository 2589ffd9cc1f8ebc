"""Runs a command cold, and takes its wall time and the peak memory of its process tree."""

import os
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.files import ROOT

SAMPLE_SECONDS = 0.25
# These would point a contender at another Spark, environment or Airflow.
_NOT_INHERITED = ("SPARK_", "PYSPARK_", "TERRACE_", "AIRFLOW", "DBT_", "SQLMESH_")


class CannotRun(Exception):
    """A contender could not do the work. The message says why."""


@dataclass(frozen=True, slots=True)
class Command:
    arguments: Sequence[str | Path]
    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def log(self) -> Path:
        return self.folder / "last-command.log"


@dataclass(slots=True)
class Run:
    seconds: float = 0
    peak_mb: int = 0


@contextmanager
def watching(roots: Sequence[psutil.Process], seen: set[psutil.Process]) -> Iterator[Run]:
    """Times the block, and samples the summed resident memory of `roots` and their descendants."""
    run, done = Run(), threading.Event()

    def sample() -> None:
        while not done.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                tree = {each for root in roots for each in (root, *root.children(recursive=True))}
                seen.update(tree)
                run.peak_mb = max(run.peak_mb, sum(each.memory_info().rss for each in tree) >> 20)

    sampler = threading.Thread(target=sample)
    sampler.start()
    started = time.perf_counter()
    try:
        yield run
    finally:
        run.seconds = round(time.perf_counter() - started, 3)
        done.set()
        sampler.join()


def measure(command: Command, leaves_servers: bool = False) -> Run:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    seen: set[psutil.Process] = set()
    with (
        command.log.open("wb") as log,
        subprocess.Popen(
            command.arguments,
            cwd=command.folder,
            env={**inherited, **command.variables},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as process,
        watching([psutil.Process(process.pid)], seen) as run,
    ):
        process.wait()
    # A JVM outlives its Python for a moment, and would slow the next run or hold its metastore.
    while not leaves_servers and any(map(_is_alive, seen)):
        time.sleep(0.05)
    if process.returncode:
        ending = command.log.read_text(errors="replace").strip()[-1500:].replace(f"{ROOT}/", "")
        raise CannotRun(f"{Path(command.arguments[0]).name} exited with {process.returncode}: {ending}")
    return run


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
