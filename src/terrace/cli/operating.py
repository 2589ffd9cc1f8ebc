"""`withdraw`, `waive`, `retire` and `maintain`."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

from terrace.cli.options import AsOf, Environment, Reason, Table
from terrace.cli.output import say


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


def maintain(as_of: AsOf = None, env: Environment = None) -> None:
    """Apply each source's retention, compact small files and delete unused ones."""
    from terrace.project.load import load_project
    from terrace.run import maintain as maintaining

    print(*maintaining.maintain(load_project(Path.cwd(), env), as_of.date() if as_of else None), sep="\n")
