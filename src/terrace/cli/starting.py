"""`init` and `demo`."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from terrace.cli.building import build, prepare
from terrace.cli.options import Environment, Format
from terrace.cli.output import print_rows, say
from terrace.errors import ProjectError

if TYPE_CHECKING:
    from terrace.project.graph import Node, Project

DEMO_FOLDER = "terrace-demo"
ROWS_SHOWN = 5


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make the project.")],
    examples: Annotated[bool, typer.Option("--examples", help="Include the reference pipelines.")] = False,
) -> None:
    """Make a new project."""
    from terrace.scaffold.project import create_project

    create_project(folder, examples)
    say(f"Made a project in {folder}. Next:\n  cd {shlex.quote(str(folder))}")
    say("  terrace demo" if examples else "  terrace source add FILE\n  terrace run")


def demo(env: Environment = None) -> None:
    """Make sample feeds, run every pipeline, and show some gold rows."""
    from terrace.project.layers import Layer
    from terrace.project.load import find_root
    from terrace.scaffold.project import create_project
    from terrace.scaffold.samples import write_samples
    from terrace.spark.java import require_java

    require_java()
    steps = []
    try:
        find_root(Path.cwd())
    except ProjectError:
        if not Path(DEMO_FOLDER).exists():
            create_project(Path(DEMO_FOLDER), examples=True)
        os.chdir(DEMO_FOLDER)
        steps.append(f"cd {DEMO_FOLDER}")
    project, request = prepare(None, env)
    say(f"Wrote {write_samples(project):,} sample files to {project.landing_path}.")
    if exit_code := build(project, request):
        raise typer.Exit(exit_code)
    published = [node for node in project.nodes.values() if node.layer is Layer.PUBLISHED]
    for node in published:
        _print_some_rows(project, node)
    steps += [f'terrace sql "select * from {project.qualified_name(node)}"' for node in published[:1]]
    steps += [
        "terrace site   # the whole project, in a browser",
        "terrace run    # nothing is stale, so it ends at once",
        "terrace up     # Airflow",
    ]
    say("\nTry next:\n  " + "\n  ".join(steps))
    say("The samples are made up. Delete the landing and warehouse folders before you deliver real files.")


def _print_some_rows(project: Project, node: Node) -> None:
    from terrace.project.jobs import Job
    from terrace.warehouse import parquet
    from terrace.warehouse.store import store_of

    store = store_of(project, node)
    if isinstance(node, Job) and (state := store.load()) and state.files:
        rows = parquet.dataset([store.folder / file.path for file in state.files]).to_table()
        latest = rows.sort_by([(name, "ascending") for name in node.declared.grain]).to_pylist()[-ROWS_SHOWN:]
        print(f"\n{project.qualified_name(node)}")
        cells = [[None if value is None else str(value) for value in row.values()] for row in latest]
        print_rows(rows.column_names, cells, Format.TABLE)
