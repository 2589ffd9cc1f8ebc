"""The results file. It is rewritten after every run, so a benchmark can be stopped at any point."""

import os
import platform
import statistics
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import psutil
from pydantic import BaseModel

from benchmarks.measure import CannotRun, Run


class Series(BaseModel):
    machine: str = ""
    runs: list[Run] = []
    problem: str | None = None

    @property
    def median(self) -> float:
        return statistics.median(run.seconds for run in self.runs)


class Output(BaseModel):
    contenders: list[str]
    tables: dict[str, str]


class Measured(BaseModel):
    """`series` is keyed by case, such as `shop, 10,000 rows`, then by work, then by contender."""

    series: dict[str, dict[str, dict[str, Series]]] = {}
    outputs: dict[str, Output] = {}


class Results:
    """A contender's first run of a work replaces its earlier ones, unless `append` is set."""

    def __init__(self, path: Path, append: bool) -> None:
        self.measured = Measured.model_validate_json(path.read_text()) if path.is_file() else Measured()
        self.failed = False
        self._path, self._append = path, append
        self._begun: set[tuple[str, str, str]] = set()

    def record(self, case: str, work: str, contender: str, run: Run) -> None:
        self._series(case, work, contender).runs.append(run)
        self._save(f"{case}: {work}: {contender}: {run.seconds:.1f} s, {run.peak_mb:,} MB")

    def skip(self, case: str, work: str, contender: str, reason: str) -> None:
        self._series(case, work, contender).problem = reason
        self._save(f"{case}: {work}: {contender} did not run: {reason}")

    @contextmanager
    def attempt(self, case: str, work: str, contender: str) -> Iterator[None]:
        try:
            yield
        except CannotRun as problem:
            self.failed = True
            self.skip(case, work, contender, str(problem))

    def compare(self, state: str, contender: str, tables: Mapping[str, str]) -> None:
        """Digests are kept, so a contender measured alone is still held to the others' output."""
        known = self.measured.outputs.setdefault(state, Output(contenders=[], tables=dict(tables)))
        if differing := [
            f"{name}: {tables.get(name)}, against {expected}"
            for name, expected in known.tables.items()
            if tables.get(name) != expected
        ]:
            sys.exit("\n".join([f"{contender} differs from {', '.join(known.contenders)}:", *differing]))
        known.contenders = sorted({*known.contenders, contender})

    def _series(self, case: str, work: str, contender: str) -> Series:
        known = self.measured.series.setdefault(case, {}).setdefault(work, {})
        if (case, work, contender) not in self._begun:
            self._begun.add((case, work, contender))
            kept = known[contender].runs if self._append and contender in known else []
            known[contender] = Series(machine=_machine(), runs=kept)
        return known[contender]

    def _save(self, news: str) -> None:
        partial = self._path.with_suffix(".partial")
        partial.write_text(self.measured.model_dump_json(indent=1, exclude_none=True) + "\n")
        partial.replace(self._path)
        print(news, file=sys.stderr)


def _machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return f"{platform.system()} {platform.machine()}, {os.process_cpu_count()} cores, {memory:.0f} GB"
