"""`check`, `show`, `compile` and `diff`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from terrace.cli.building import prepare
from terrace.cli.options import AsOf, Environment, Format, OutputFormat, Selectors, State, Table
from terrace.cli.output import print_frame, print_rows, say
from terrace.errors import ProjectError
from terrace.names import counted


def check(selectors: Selectors = None, state: State = None, env: Environment = None) -> None:
    """Check the layers' rules, with no data, and give advice."""
    from terrace.run.looking import looking_at
    from terrace.warehouse.orphans import orphan_notices

    project, request = prepare(selectors, env, state=state)
    with looking_at(project, None, request.as_of) as context:
        from terrace.run import check as checking

        found = checking.check(context, request.tables)
    for line in (*(f"error: {e}" for e in found.mistakes), *found.breaking, *(f"advice: {a}" for a in found.advice)):
        print(line)
    for notice in orphan_notices(project):
        say(notice)
    counts = (
        counted(len(found.mistakes), "mistake"),
        counted(len(found.breaking), "breaking change"),
        counted(len(found.advice), "piece of advice", "pieces of advice"),
    )
    say(f"Checked {counted(len(request.tables), 'table')}: {', '.join(counts)}.")
    raise typer.Exit(ProjectError.exit_code if found.mistakes else 0)


def show(
    table: Table,
    limit: Annotated[int, typer.Option(min=0, help="How many rows.")] = 20,
    where: Annotated[str, typer.Option(help="A SQL condition on the result.")] = "true",
    format: OutputFormat = Format.TABLE,
    as_of: AsOf = None,
    env: Environment = None,
) -> None:
    """Preview a table's rows from its code as it is now. Nothing is written or validated."""
    from terrace.run.looking import looking_at

    project, request = prepare(None, env, as_of)
    with looking_at(project, table, request.as_of) as context:
        from terrace.build.preview import preview

        print_frame(preview(context, project.node(table).name).where(where), format, limit)


def compile(table: Table, as_of: AsOf = None, env: Environment = None) -> None:
    """Print a job's resolved SQL or plan, and its columns."""
    from terrace.run.looking import looking_at

    project, request = prepare(None, env, as_of)
    with looking_at(project, table, request.as_of) as context:
        from terrace.build.outline import Outline
        from terrace.run.describe import columns_of, compiled

        outline = Outline(context)
        print(compiled(outline, table), end="\n\n")
        print_rows(("column", "type", "from"), columns_of(outline, table), Format.TABLE)


def diff(
    table: Table,
    limit: Annotated[int, typer.Option(min=0, help="How many examples of each kind.")] = 5,
    format: OutputFormat = Format.TABLE,
    env: Environment = None,
) -> None:
    """Compare a table in another environment with production's, by grain."""
    from terrace.run.looking import looking_at

    project, request = prepare(None, env)
    if project.is_production:
        raise ProjectError("diff compares another environment with prod.", "Give one, such as --env dev.")
    with looking_at(project, table, request.as_of) as context:
        from terrace.run import diff as differing

        found = differing.diff(context, table, limit)
    if format is Format.JSON:
        print(json.dumps(asdict(found), indent=1, ensure_ascii=False))
        return
    lines = [f"{name} {change}" for name, change in found.columns.items()] + found.breaking
    lines += ["rows: " + ", ".join(f"{count:,} {kind}" for kind, count in found.rows.items())] * bool(found.rows)
    lines += [f"{name} differs in {counted(count, 'row')}" for name, count in found.values.items()]
    (print if format is Format.TABLE else say)("\n".join(lines))
    if found.examples:
        rows = ([_spelt(part) for part in example.values()] for example in found.examples)
        print_rows(("row", "key", "prod", project.environment), rows, format)


def _spelt(part: object) -> str:
    if isinstance(part, dict):
        return ", ".join(f"{name}={'NULL' if value is None else value}" for name, value in part.items())
    return str(part or "")
