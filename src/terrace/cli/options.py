"""Options that several commands share."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from terrace.errors import TerraceError


def complete_table(incomplete: str) -> list[str]:
    from terrace.project.load import load_project

    try:
        return [name for name in load_project(Path.cwd()).nodes if name.startswith(incomplete)]
    except TerraceError:
        return []


def date_option(name: str, help: str) -> Any:
    return typer.Option(name, formats=["%Y-%m-%d"], metavar="DATE", help=help)


Environment = Annotated[
    str | None, typer.Option("--env", help="The environment. Default: TERRACE_ENV, then conf/terrace.yml.")
]
Selectors = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SELECTOR]...",
        help="name, +name, name+, a folder, a layer, a domain, state:modified or exposure:NAME. Default: every table.",
        autocompletion=complete_table,
    ),
]
State = Annotated[
    str | None, typer.Option("--state", metavar="REF", help="The git commit for state:modified. Default: prod.")
]
Table = Annotated[str, typer.Argument(help="A table's name.", autocompletion=complete_table)]
Reason = Annotated[str, typer.Option(help="Why. It goes on the record in `audit`.")]


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


OutputFormat = Annotated[Format, typer.Option("--format", help="json is one array of objects.")]
AsOf = Annotated[datetime | None, date_option("--as-of", "The date that jobs get as as_of. Default: today in UTC.")]
