"""One landing folder and a warehouse for each contender, taken through the same events in step."""

import sys
from collections.abc import Callable, Iterable
from datetime import date

from benchmarks.contenders.contender import Contender
from benchmarks.deliveries import Dataset
from benchmarks.files import CACHE, emptied
from benchmarks.measure import Command, measure
from benchmarks.outputs import count_rows, digest
from benchmarks.results import Results
from terrace.plan.size import SMALL_CELLS


class Scenario:
    def __init__(self, dataset: Dataset, kinds: Iterable[type[Contender]], results: Results, case: str) -> None:
        self.dataset, self.results, self.case = dataset, results, case
        self.days, self.rule = 0, 1
        self._folder = emptied(CACHE / "work")
        for _ in range(dataset.days):
            self.deliver()
        self.contenders = [self.enter(kind) for kind in kinds]

    @property
    def today(self) -> date:
        return self.dataset.date_of(self.days - 1)

    @property
    def state(self) -> str:
        return f"{self.dataset.label} to {self.today}, rule {self.rule}"

    def enter[C: Contender](self, kind: type[C]) -> C:
        root, landing = emptied(self._folder / kind.name), self._folder / "landing"
        return kind(root, self.dataset.pipeline, landing, self.dataset.date_of(0), self.dataset.cells <= SMALL_CELLS)

    def deliver(self) -> None:
        self.dataset.deliver(self.days, self._folder / "landing")
        self.days += 1

    def take_turns(
        self,
        work: str,
        command: Callable[[Contender], Command],
        among: Callable[[Contender], bool] = lambda _: True,
        is_measured: bool = True,
        is_compared: bool = True,
    ) -> None:
        """A contender that fails takes no further part, as its tables are then behind."""
        for contender in list(filter(among, self.contenders)):
            place = self.contenders.index(contender)
            del self.contenders[place]
            with self.results.attempt(self.case, work, contender.name):
                contender.write_project(self.rule)
                run = measure(command(contender))
                self.verify(contender, is_compared)
                if is_measured:
                    self.results.record(self.case, work, contender.name, run)
                self.contenders.insert(place, contender)

    def verify(self, contender: Contender, is_compared: bool) -> None:
        pipeline = self.dataset.pipeline
        for feed in pipeline.feeds:
            found, keys = (
                count_rows(contender.folder_of(feed.name)),
                self.dataset.keys_before(feed, self.days),
            )
            if found != keys:
                sys.exit(f"{contender.name} has {found:,} rows in {feed.name}, but {keys:,} keys arrived.")
        if is_compared:
            bronze = {feed.raw: f"{count_rows(contender.folder_of(feed.raw))} rows" for feed in pipeline.feeds}
            tables = {name: digest(contender.folder_of(name)) for name in pipeline.tables}
            self.results.compare(self.state, contender.name, bronze | tables)
