"""How far a change, or a requested range, reaches through the graph's dates."""

from dataclasses import dataclass, field

from terrace.dates import ALL_DATES, NO_DATES, Dates
from terrace.plan.known import Known
from terrace.project.jobs import Job
from terrace.warehouse.state import Links


def image(dates: Dates, links: Links, name: str) -> Dates:
    """The output dates that these dates of the input `name` can affect."""
    if not dates or name not in links:
        return ALL_DATES if dates else NO_DATES
    reached = NO_DATES
    for route in links[name]:
        moved = dates
        for step in route:
            moved = moved.mapped(step)
        reached |= moved
    return reached


@dataclass(slots=True)
class Reach:
    """A range as each table sees it. It follows from stored state, so separate Airflow tasks agree on it."""

    known: Known
    dates: Dates | None
    _asked: dict[str, Dates] = field(default_factory=dict)
    _affected: dict[str, Dates] = field(default_factory=dict)

    def range_of(self, job: Job) -> Dates | None:
        """An opt-out reaches every date."""
        return None if job.allow_list or self.known.project.bears_opt_outs(job.name) else self.dates

    def asked(self, job: Job, links: Links) -> Dates:
        """The range, the dates that its deliveries touch, and the periods that hold those."""
        if self.dates is None or self.range_of(job) is None or job.declared.date is None:
            return ALL_DATES
        asked = self.dates
        if state := self.known.table(job.name):
            asked |= Dates.of_spans(
                span for day, dates in state.staged.touched.items() if day in self.dates for span in dates.spans
            )
        for name in links:
            if name not in self._asked:
                self._asked[name] = self.asked(self.known.job(name), self._links(name))
            asked |= image(self._asked[name], links, name)
        return asked

    def affected(self, name: str) -> Dates:
        """The dates of a built table whose changes a run of this range passes on."""
        if self.dates is None:
            return ALL_DATES
        if name not in self._affected:
            job, links = self.known.job(name), self._links(name)
            affected = self.asked(job, links)
            for source in job.inputs:
                if isinstance(self.known.project.nodes[source], Job):
                    affected |= image(self.affected(source), links, source)
            self._affected[name] = affected
        return self._affected[name]

    def _links(self, name: str) -> Links:
        state = self.known.table(name)
        return state.links if state else {}
