"""Shows a run: live in a terminal, and as plain lines in a log."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from terrace.cli.output import say
from terrace.run.outcomes import Outcome, Report

_STYLES = {
    "built": "green",
    "refused": "bold red",
    "failed": "bold red",
    "withdrawn": "bold red",
    "blocked": "yellow",
    "fresh": "dim",
}


def show_run(total: int, start: Callable[[Callable[[Outcome], None]], Report]) -> Report:
    if not (sys.stderr.isatty() and sys.stdout.isatty()):
        return start(_log)
    with _live(total) as update:
        report = start(update)
    _print_summary(report)
    for outcome in report.outcomes:
        _say_messages(outcome)
    return report


def tally(report: Report) -> str:
    return ", ".join(f"{n:,} {status}" for status, n in Counter(each.status for each in report.outcomes).items())


def _log(outcome: Outcome) -> None:
    if outcome.status == "building":
        say(outcome.line())
    else:
        print(f"{outcome.line()}\n", end="", flush=True)
        _say_messages(outcome)


def _say_messages(outcome: Outcome) -> None:
    for message in outcome.messages:
        say(f"{outcome.table}: {message}")
    if outcome.status == "refused" and outcome.docs_page:
        say(f"{outcome.table}: Data Docs: {outcome.docs_page}")


@contextmanager
def _live(total: int) -> Iterator[Callable[[Outcome], None]]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.description}", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as progress:
        overall, tasks, done = progress.add_task(f"0 of {total:,} tables"), {}, []

        def update(outcome: Outcome) -> None:
            if outcome.status == "building":
                tasks[outcome.table] = progress.add_task(f"  {outcome.table}")
                return
            if outcome.table in tasks:
                progress.remove_task(tasks.pop(outcome.table))
            done.append(outcome.table)
            progress.update(overall, description=f"{len(done):,} of {total:,} tables")

        yield update


def _print_summary(report: Report) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    numbers = (Column(name, justify="right") for name in ("rows", "checks", "seconds"))
    table = Table(Column("table", overflow="fold"), "status", *numbers, "dates", box=None)
    for each in report.outcomes:
        table.add_row(
            each.table,
            Text(each.status, _STYLES.get(each.status, "")),
            "" if each.rows is None else f"{each.rows:,}",
            str(each.checks or ""),
            f"{each.seconds:.1f}" if each.seconds else "",
            each.dates,
        )
    Console().print(table)
