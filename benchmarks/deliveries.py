"""A pipeline's CSV files: generated from a seed, cached, and linked into a landing folder."""

import zlib
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.files import CACHE, HERE
from benchmarks.pipelines.definition import LOOKBACK_DAYS, Feed, Pipeline, Rows

HISTORY_DAYS = 547
HISTORY_END = date(2026, 3, 31)
CORRECTED_SHARE = 0.02


@dataclass(frozen=True, slots=True)
class Dataset:
    """`rows` keys of the main feed, spread over `days`. Later days go on at the same rate."""

    pipeline: Pipeline
    rows: int
    days: int = HISTORY_DAYS

    @property
    def label(self) -> str:
        """Changes with the definition, so that nothing made from an older one is reused."""
        sources = ("deliveries.py", "pipelines/definition.py", f"pipelines/{self.pipeline.name}.py")
        version = zlib.crc32(b"".join((HERE / name).read_bytes() for name in sources))
        return f"{self.pipeline.name}-{self.rows}-{self.days}-{version:08x}"

    @property
    def cells(self) -> int:
        return sum(self.keys_before(feed, self.days) * len(feed.columns) for feed in self.pipeline.feeds)

    def date_of(self, day: int) -> date:
        return HISTORY_END + timedelta(day + 1 - self.days)

    def keys_before(self, feed: Feed, day: int) -> int:
        return day * feed.size(self.rows) // self.days if feed.date else feed.size(self._scale)

    def deliver(self, day: int, landing: Path) -> None:
        cache = CACHE / "data" / self.label
        for number, feed in enumerate(self.pipeline.feeds):
            if feed.date or day == 0:
                path = Path(feed.source, f"delivered={self.date_of(day)}", "part.csv")
                if not (cache / path).is_file():
                    self._generate(feed, day, np.random.default_rng([number, day]), cache / path)
                (landing / path).parent.mkdir(parents=True)
                (landing / path).hardlink_to(cache / path)

    @property
    def _scale(self) -> int:
        return max(10, self.rows // self.days)

    def _generate(self, feed: Feed, day: int, random: np.random.Generator, path: Path) -> None:
        first = self.keys_before(feed, day) if feed.date else 0
        ids = np.arange(first, self.keys_before(feed, day + 1))
        if feed.date:
            recent = first - self.keys_before(feed, max(0, day - LOOKBACK_DAYS))
            count = min(recent, max(3, int(len(ids) * CORRECTED_SHARE)))
            ids = np.concatenate([ids, first - 1 - random.choice(recent, count, replace=False)])
        days = ((ids + 1) * self.days - 1) // feed.size(self.rows)
        rows = Rows(ids, np.datetime64(self.date_of(0)) + days, self._scale, random)
        table = pa.table({name: make(rows) for name, (_, make) in feed.columns.items()})
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        csv.write_csv(table, partial, csv.WriteOptions(quoting_style="none", quoting_header="none"))
        partial.rename(path)
