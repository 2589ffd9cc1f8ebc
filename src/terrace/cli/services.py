"""`terrace up` and `terrace down`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from terrace.cli.options import Environment
from terrace.errors import ProjectError


def up(
    airflow: Annotated[bool, typer.Option(help="Start Airflow as well as Spark.")] = True,
    env: Environment = None,
) -> None:
    """Start Airflow and a warm Spark server, on loopback."""
    from terrace.orchestration.data_docs import DOCS_PATH
    from terrace.plan.request import today
    from terrace.project.load import load_project
    from terrace.run.site import make_site
    from terrace.services.airflow_home import USER, home, password, password_file
    from terrace.services.lifecycle import bring_up
    from terrace.services.spark_server import shell_settings, token_file, url_file
    from terrace.spark.launch import spark_submit
    from terrace.spark.server import running_server
    from terrace.warehouse.layout import docs_folder, gold_script

    project = load_project(Path.cwd(), env)
    server = bring_up(project, airflow, lambda message: typer.echo(message, err=True))
    typer.echo("Writing the site", err=True)
    site = make_site(project, today())
    if server:
        # Output that is not a terminal may end up in a log.
        secret = password(project) if sys.stdout.isatty() else f"in {password_file(project)}"
        lines = {
            "Airflow": server.url,
            "Sign in": f"user {USER}, password {secret}",
            "Its CLI": f"export AIRFLOW_HOME={shlex.quote(str(home(project)))}",
            "Site": f"{server.url}{DOCS_PATH}/{site.parent.name}/",
            "Data Docs": f"{server.url}{DOCS_PATH}/",
        }
    else:
        lines = {"Site": site.as_uri(), "Data Docs": (docs_folder(project) / "index.html").as_uri()}
    if project.config.spark.remote or (spark := running_server(project)) is None:
        lines["Spark"] = "the server under spark.remote in conf/terrace.yml, so none was started"
    else:
        lines["PySpark"] = f'export SPARK_REMOTE="$(cat {shlex.quote(str(url_file(project)))})"'
        lines[""] = "then SparkSession.builder.getOrCreate() reads the tables by name"
        lines["JDBC"] = f"jdbc:hive2://127.0.0.1:{spark.jdbc_port}, any user, the password in {token_file(project)}"
        shell = [spark_submit().with_name("spark-sql"), "--properties-file", shell_settings(project)]
        names = [] if project.config.spark.metastore else ["-i", gold_script(project)]
        lines["spark-sql"] = shlex.join(map(str, (*shell, *names)))
    lines["Stop"] = "terrace down"
    for label, text in lines.items():
        typer.echo(f"{label:<11}{text}")


def down() -> None:
    """Stop every process that `terrace up` started."""
    from terrace.project.config import Config
    from terrace.project.graph import Project
    from terrace.project.load import find_root, load_settings
    from terrace.services.lifecycle import bring_down

    try:
        project = load_settings(Path.cwd())
    except ProjectError:
        # The processes are found by the project's folder, so a mistake in conf/ cannot keep them up.
        project = Project(find_root(Path.cwd()), Config(), Config().environment, {}, {})
    stopped = bring_down(project)
    typer.echo(f"Stopped {' and '.join(stopped)}." if stopped else "Nothing was running.", err=True)
