"""`withdraw`, `waive`, `retire`, `erase`, `maintain` and `grants`."""

import getpass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from terrace.cli.options import AsOf, Environment, Reason, Table
from terrace.cli.output import say
from terrace.errors import ProjectError


def withdraw(
    file: Annotated[str, typer.Argument(help="The delivery's path, or its name if that is unique.")],
    reason: Reason,
    load: Annotated[int | None, typer.Option(help="The load of an earlier arrival. Default: the latest.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take a withdrawn delivery back.")] = False,
    env: Environment = None,
) -> None:
    """Set a bad delivery aside. Raw keeps its rows."""
    from terrace.project.load import load_project
    from terrace.run import withdraw as withdrawing

    print(
        *withdrawing.withdraw(load_project(Path.cwd(), env), file, reason, getpass.getuser(), load, undo),
        sep="\n",
    )
    say("The next run updates the tables.")


def waive(
    table: Table,
    reason: Reason,
    expectation: Annotated[str | None, typer.Argument(help="As the gate named it. Default: all that failed.")] = None,
    env: Environment = None,
) -> None:
    """Let the data that a gate last refused through its failed expectations."""
    from terrace.project.load import load_project
    from terrace.run import waive as waiving

    print(*waiving.waive(load_project(Path.cwd(), env), table, expectation, reason, getpass.getuser()), sep="\n")
    say("The next run builds the table.")


def retire(table: Annotated[str, typer.Argument(help="The table's name.")], env: Environment = None) -> None:
    """Move a table whose job or source is gone out of the warehouse. Nothing is deleted."""
    from terrace.project.load import load_project
    from terrace.run import retire as retiring

    print(*retiring.retire(load_project(Path.cwd(), env), table, getpass.getuser()), sep="\n")


def erase(
    kind: Annotated[str, typer.Argument(help="The kind of person, as the sources declare it.")],
    reason: Reason,
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="Each spelling of their id. Default: ask, so no shell history has it."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan; change nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    as_of: AsOf = None,
) -> None:
    """Remove one person from every environment, for good."""
    from terrace.cli.building import prepare
    from terrace.erasure.finding import find, sources_of
    from terrace.run import erase as erasing
    from terrace.warehouse.reads import record_reads

    project, request = prepare(None, None, as_of)
    record_reads(project, "erase", (source.name for source in sources_of(project, kind)))
    finding = find(project, kind, ids or [typer.prompt(f"The {kind}'s id", err=True)])
    print(*erasing.plan_of(project, finding), sep="\n", flush=True)
    if not dry_run:
        if not (yes or typer.confirm("This cannot be undone. Erase?", err=True)):
            raise ProjectError("nothing was erased.", "Answer y, or give --yes.")
        report = erasing.erase(project, finding, reason, getpass.getuser(), request.as_of)
        for outcome in report.outcomes:
            print(outcome.line(), *(outcome.messages if outcome.exit_code else ()), sep="\n  ")
        say("The person is erased. terrace does not change the landing folder or your backups.")
    for note in erasing.landing_notes(project, finding):
        print(note)
    raise typer.Exit(0 if dry_run else report.exit_code)


def maintain(as_of: AsOf = None, env: Environment = None) -> None:
    """Apply each source's retention, compact small files and delete unused ones."""
    from terrace.project.load import load_project
    from terrace.run import maintain as maintaining

    print(*maintaining.maintain(load_project(Path.cwd(), env), as_of.date() if as_of else None), sep="\n")


class Printed(StrEnum):
    BUCKET_POLICY = "bucket-policy"
    SQL = "sql"


def grants(
    printed: Annotated[Printed | None, typer.Option("--print", help="Print them for another system to apply.")] = None,
    env: Environment = None,
) -> None:
    """Give each role of conf/access.yml its layers, bases and tables, as file permissions."""
    from terrace.access.statements import bucket_policy, catalog_grants
    from terrace.project.load import load_project
    from terrace.run.grants import grant

    project = load_project(Path.cwd(), env)
    if printed:
        print((catalog_grants if printed is Printed.SQL else bucket_policy)(project))
    else:
        print(*grant(project), sep="\n")
