"""What one call of the benchmark asks for."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.pipelines.definition import Pipeline


@dataclass(frozen=True, slots=True)
class Request:
    works: tuple[str, ...]
    contenders: tuple[str, ...]
    runs: int
    pipeline: Pipeline
    rows: int
    dates: int
    rtt: Path
