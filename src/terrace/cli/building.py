"""`run` and `status`."""

import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from terrace.cli.options import AsOf, Environment, Format, OutputFormat, Selectors, State, date_option
from terrace.cli.output import print_rows, say
from terrace.errors import ProjectError

if TYPE_CHECKING:
    from terrace.plan.request import Request
    from terrace.project.graph import Project


def run(
    selectors: Selectors = None,
    first: Annotated[datetime | None, date_option("--from", "The first date to build.")] = None,
    last: Annotated[datetime | None, date_option("--to", "The last date to build, itself included.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Redo dates that look fresh.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what is stale and why; change nothing.")] = False,
    state: State = None,
    as_of: AsOf = None,
    env: Environment = None,
) -> None:
    """Load new files and build what is stale."""
    project, request = prepare(selectors, env, as_of, first, last, force, state)
    if dry_run:
        _print_forecast(project, request, Format.TABLE, is_run=True)
    else:
        raise typer.Exit(build(project, request))


def status(
    selectors: Selectors = None,
    format: OutputFormat = Format.TABLE,
    json: Annotated[bool, typer.Option("--json", help="The same as --format json, for monitoring.")] = False,
    state: State = None,
    as_of: AsOf = None,
    env: Environment = None,
) -> None:
    """Say what is stale, refused, waiting or late, and why."""
    _print_forecast(*prepare(selectors, env, as_of, state=state), Format.JSON if json else format)


def prepare(
    selectors: list[str] | None,
    env: str | None,
    as_of: datetime | None = None,
    first: datetime | None = None,
    last: datetime | None = None,
    force: bool = False,
    state: str | None = None,
) -> tuple[Project, Request]:
    from terrace.dates import Dates
    from terrace.plan.request import Request, today
    from terrace.plan.selectors import select
    from terrace.project.load import load_project

    if first and last and first > last:
        raise ProjectError(f"--from {first:%Y-%m-%d} is after --to {last:%Y-%m-%d}.", "Swap them.")
    project = load_project(Path.cwd(), env)
    dates = Dates.between(first, last) if first or last else None
    return project, Request(
        tuple(select(project, selectors or (), state)), dates, force, as_of.date() if as_of else today()
    )


def build(project: Project, request: Request) -> int:
    from terrace.cli.progress import show_run, tally
    from terrace.plan.arrivals import stray_notices
    from terrace.run import runner

    if not project.nodes:
        say("The project has no tables yet. `terrace source add FILE` declares the first.")
        return 0
    started = time.monotonic()
    report = show_run(len(request.tables), lambda progress: runner.run(project, request, progress))
    say(f"{tally(report) or 'No table is selected'}, in {time.monotonic() - started:.1f} s.")
    if all(outcome.status in ("fresh", "waiting") for outcome in report.outcomes):
        for notice in stray_notices(project):
            say(notice)
    return report.exit_code


def _print_forecast(project: Project, request: Request, format: Format, is_run: bool = False) -> None:
    from terrace.plan.arrivals import stray_notices
    from terrace.plan.forecast import forecast
    from terrace.plan.opt_outs import with_opt_outs
    from terrace.warehouse.erased import erasure_notices
    from terrace.warehouse.orphans import orphan_notices

    rows = [
        (
            each.table,
            each.status,
            str(each.dates or ""),
            "" if each.rows is None else str(each.rows),
            "; ".join(each.reasons),
        )
        for each in forecast(project, with_opt_outs(project, request) if is_run else request)
    ]
    print_rows(("table", "status", "dates", "rows", "why"), rows, format, numeric=[3])
    for notice in (*orphan_notices(project), *erasure_notices(project), *stray_notices(project)):
        say(notice)
