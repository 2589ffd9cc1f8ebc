"""What the harness asks of each tool."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import ClassVar

from benchmarks.measure import Command
from benchmarks.pipelines.definition import Pipeline


@dataclass(frozen=True)
class Contender(ABC):
    """In each command, `day` is the date of the latest delivery.

    Where terrace would take the run to be small, a peer gets the same settings for a quick start.
    """

    name: ClassVar[str]

    root: Path
    pipeline: Pipeline
    landing: Path
    first_day: date
    is_small: bool

    @abstractmethod
    def write_project(self, rule: int) -> None: ...

    @abstractmethod
    def full_build(self, day: date) -> Command: ...

    @abstractmethod
    def daily_run(self, day: date) -> Command: ...

    @abstractmethod
    def rule_change(self, day: date) -> Command: ...

    @abstractmethod
    def folder_of(self, table: str) -> Path: ...
