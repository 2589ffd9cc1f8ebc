"""`sql`, `metric`, `ls`, `trace` and `site`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from terrace.cli.building import prepare
from terrace.cli.options import AsOf, Environment, Format, OutputFormat, Selectors, State, complete_table, date_option
from terrace.cli.output import print_frame, print_rows, say
from terrace.errors import ProjectError

if TYPE_CHECKING:
    from terrace.build.outline import Outline
    from terrace.plan.request import Request
    from terrace.project.graph import Project


def sql(
    query: Annotated[str, typer.Argument(help="One Spark SQL statement, or - to read it from standard input.")],
    format: OutputFormat = Format.TABLE,
    env: Environment = None,
) -> None:
    """Run Spark SQL over the warehouse."""
    from terrace.project.load import load_project
    from terrace.run import query as warehouse

    with warehouse.query(load_project(Path.cwd(), env), sys.stdin.read() if query == "-" else query) as result:
        print_frame(result, format)


def metric(
    name: Annotated[str | None, typer.Argument(help="The metric. Default: list them.")] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="Dimensions, the time column, or week, month, quarter or year.")
    ] = None,
    first: Annotated[datetime | None, date_option("--from", "The first date.")] = None,
    last: Annotated[datetime | None, date_option("--to", "The last date, itself included.")] = None,
    show_sql: Annotated[bool, typer.Option("--sql", help="Print the query instead of running it.")] = False,
    format: OutputFormat = Format.TABLE,
    env: Environment = None,
) -> None:
    """Answer an agreed metric."""
    project, request = prepare(None, env, first=first, last=last)
    if name is None:
        rows = ((m.name, m.table, ", ".join((*m.dimensions, m.time)), m.description) for m in project.metrics.values())
        print_rows(("metric", "table", "by", "description"), rows, format)
        return
    from terrace.run.query import query, question

    text = question(
        project, name, [word for words in by or () for word in words.replace(",", " ").split()], request.dates
    )
    if show_sql:
        print(text)
        return
    with query(project, text) as result:
        print_frame(result, format)


def site(
    out: Annotated[Path | None, typer.Option(help="A folder for a copy, to publish elsewhere.")] = None,
    docs_url: Annotated[str | None, typer.Option(help="Where the copy's readers find Data Docs.")] = None,
    as_of: AsOf = None,
    env: Environment = None,
) -> None:
    """Write the project as a static web site."""
    from terrace.run.site import make_site

    project, request = prepare(None, env, as_of)
    print(make_site(project, request.as_of, out, docs_url).resolve().as_uri())


def ls(
    selectors: Selectors = None,
    columns: Annotated[bool, typer.Option("--columns", help="List columns, and what each is made from.")] = False,
    blocks: Annotated[bool, typer.Option("--blocks", help="List data blocks, and what each comes from.")] = False,
    format: OutputFormat = Format.TABLE,
    state: State = None,
    env: Environment = None,
) -> None:
    """List tables in build order, with the exposures that read them."""
    from terrace.project.jobs import Job

    project, request = prepare(selectors, env, state=state)
    if blocks:
        from terrace.plan.inventory import INVENTORY_FIELDS, inventory

        print_rows(INVENTORY_FIELDS, inventory(project, request.tables), format, numeric=[len(INVENTORY_FIELDS) - 1])
        return
    if columns:
        with _outline(project, request) as outline:
            from terrace.run.describe import columns_of

            found = [(name, *column) for name in request.tables for column in columns_of(outline, name)]
        print_rows(("table", "column", "type", "from"), found, format)
        return
    rows = [
        (
            project.qualified_name(node),
            node.layer,
            node.domain,
            ", ".join(node.declared.grain) if isinstance(node, Job) else "",
            ", ".join(node.inputs if isinstance(node, Job) else node.origins),
            ", ".join(name for name, exposure in project.exposures.items() if node.name in exposure.reads),
        )
        for node in map(project.nodes.__getitem__, request.tables)
    ]
    print_rows(("table", "layer", "domain", "grain", "reads", "exposures"), rows, format)


def trace(
    table: Annotated[str, typer.Argument(help="TABLE, or TABLE.COLUMN.", autocompletion=complete_table)],
    key: Annotated[list[str] | None, typer.Argument(help="One value for each column of the grain.")] = None,
    format: OutputFormat = Format.TABLE,
    as_of: AsOf = None,
    env: Environment = None,
) -> None:
    """Show a staging row's versions, or where a column comes from and what it reaches."""
    from terrace.run import trace as tracing

    project, request = prepare(None, env, as_of)
    if key:
        names, rows = tracing.trace(project, table, key, request.as_of)
        print_rows(names, rows, format)
        if not rows:
            say("No delivery has a row with this key.")
        return
    owner, _, column = table.rpartition(".")
    if not owner or (column in project.nodes and owner.rpartition(".")[2] not in project.nodes):
        name = project.node(table).name
        remedy = f"Give a key, or a column as {name}.COLUMN. `terrace ls +{name}+` gives the table's lineage."
        raise ProjectError("there is nothing to trace.", remedy)
    with _outline(project, request) as outline:
        from terrace.run.describe import lineage_of

        print_rows(("direction", "table", "column", "use"), lineage_of(outline, owner, column), format)


@contextmanager
def _outline(project: Project, request: Request) -> Iterator[Outline]:
    from terrace.run.looking import looking_at

    with looking_at(project, None, request.as_of) as context:
        from terrace.build.outline import Outline

        yield Outline(context)
