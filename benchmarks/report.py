"""The goals, and the Markdown tables that hold the results against them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.results import Measured, Series

_FRAMEWORKS = ("dbt", "sqlmesh")
DAG_PARSE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Goal:
    """terrace is `faster` times as fast as the best of `against`, or takes at most `slower` times as long."""

    against: tuple[str, ...]
    faster: float | None = None
    slower: float = 1


GOALS = {
    "full": (Goal(_FRAMEWORKS, faster=2), Goal(("script",), slower=1.25)),
    "new-day": (Goal(_FRAMEWORKS, faster=2), Goal(("script", "script-gx"), faster=2)),
    "rule-change": (Goal(_FRAMEWORKS), Goal(("script", "script-gx"))),
    "microbatch": (Goal(("dbt-microbatch",), faster=10),),
    "unchanged": (Goal(_FRAMEWORKS, faster=10),),
    "rtt": (Goal(("script",)),),
    "show": (Goal(("dbt",), faster=5),),
    "plan": (Goal(("dbt",), faster=5),),
}


def markdown(measured: Measured) -> str:
    ratios = [(case, *row) for case, works in measured.series.items() for row in _ratios(works)]
    every = [
        (case, work, name, series)
        for case, works in measured.series.items()
        for work, contenders in works.items()
        for name, series in contenders.items()
    ]
    times = [(case, work, name, *_figures(series)) for case, work, name, series in every if series.runs]
    notes = [f"- {c}: {w}: {name} did not run: {series.problem}" for c, w, name, series in every if series.problem]
    machines = sorted({series.machine for *_, series in every})
    return "\n".join(
        [
            *_table(("Case", "Work", "Result", "Goal", "Met"), ratios),
            *_table(("Case", "Work", "Contender", "Median s", "Range s", "Runs", "Peak MB"), times),
            f"Measured on {'; '.join(machines)}.",
            *notes,
        ]
    )


def medians(contenders: Mapping[str, Series]) -> dict[str, float]:
    return {name: series.median for name, series in contenders.items() if series.runs}


def _ratios(works: Mapping[str, Mapping[str, Series]]) -> Iterator[tuple[str, str, str, str]]:
    own = {work: medians(contenders).get("terrace") for work, contenders in works.items()}
    for work, contenders in works.items():
        times, seconds = medians(contenders), own[work]
        if seconds is None:
            continue
        for goal in GOALS.get(work.partition(",")[0], ()):
            if best := min(times.keys() & goal.against, key=times.__getitem__, default=None):
                if goal.faster:
                    ratio = times[best] / seconds
                    yield (
                        work,
                        f"{ratio:.2f}x as fast as {best}",
                        f"{goal.faster}x",
                        _met(ratio >= goal.faster),
                    )
                else:
                    yield work, *_at_most(seconds / times[best], f"the time of {best}", goal.slower)
        if work == "airflow" and "airflow" in times:
            yield work, *_at_most(times["airflow"] / seconds, "the time of a cold command", 1.5)
        elif work == "tenfold-new-day" and (before := own.get("onefold-new-day")):
            yield work, *_at_most(seconds / before, "the time on a tenth of the history", 1.3)
        elif work == "tenfold-full" and (before := own.get("onefold-full")):
            yield work, f"{seconds / before / 10:.2f}x the time per row", "about 1x", ""
        elif work == "dag-parse":
            yield work, f"{seconds:.2f} s", f"under {DAG_PARSE_SECONDS} s", _met(seconds < DAG_PARSE_SECONDS)


def _at_most(ratio: float, of: str, limit: float) -> tuple[str, str, str]:
    return f"{ratio:.2f}x {of}", f"at most {limit}x", _met(ratio <= limit)


def _met(is_met: bool) -> str:
    return "yes" if is_met else "no"


def _figures(series: Series) -> tuple[str, ...]:
    seconds, peak = [run.seconds for run in series.runs], max(run.peak_mb for run in series.runs)
    return f"{series.median:.1f}", f"{min(seconds):.1f}-{max(seconds):.1f}", str(len(seconds)), f"{peak:,}"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    return [*(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows)), ""]
