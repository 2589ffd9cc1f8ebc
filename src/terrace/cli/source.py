"""`terrace source`: declaring a feed."""

from pathlib import Path
from typing import Annotated

import typer

from terrace.errors import ProjectError

app = typer.Typer(help="Declare a feed.", no_args_is_help=True)


@app.command()
def add(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="One or more real deliveries, or a data block.")
    ],
    source: Annotated[
        str | None,
        typer.Option(help="The source's name. Default: the folder in landing, or the file's name."),
    ] = None,
    table: Annotated[
        str | None, typer.Option(help="One table for all the files. Default: a table for each file name.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="How to read the files, such as encoding=cp1252."),
    ] = None,
    codebook: Annotated[
        Path | None, typer.Option(help="The file that describes the columns. Default: NAME_codebook beside the file.")
    ] = None,
) -> None:
    """Write a source's declaration and a first staging job from real files."""
    from terrace.project.load import load_settings
    from terrace.scaffold.source import add_source

    project = load_settings(Path.cwd())
    added = add_source(project, files, source, table, dict(map(_setting, settings or [])), codebook)
    for path in added.written:
        typer.echo(path.relative_to(project.root))
    for note in (*added.notes, "Check the grain and the types, then build with `terrace run`."):
        typer.echo(note, err=True)


def _setting(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ProjectError(f"--set {text} has no value.", "Write it as in --set encoding=cp1252.")
    return name, [item.strip() for item in value.split(",")] if name in ("columns", "widths") else value
