"""`terrace serve`: the entry points of a container."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from terrace.credentials import reveal
from terrace.errors import PlatformError, ProjectError

app = typer.Typer(help="Run one service in the foreground, as docker-compose.yml does.", no_args_is_help=True)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
ConnectPort = Annotated[int, typer.Option(help="Spark Connect's port.")]
JdbcPort = Annotated[int, typer.Option(help="The Thrift server's port.")]
_SHORTEST_SECRET = 12


@app.command()
def prepare() -> None:
    """Migrate Airflow's database, set its password from TERRACE_AIRFLOW_PASSWORD, and apply the grants."""
    from airflow.configuration import conf

    from terrace.project.load import load_project
    from terrace.run.grants import grant
    from terrace.services.airflow_home import USER
    from terrace.warehouse.durable import replace_file

    passwords = json.dumps({USER: _secret("TERRACE_AIRFLOW_PASSWORD")})
    replace_file(Path(conf.get_mandatory_value("core", "simple_auth_manager_passwords_file")), passwords, mode=0o600)
    if subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], check=False).returncode:
        raise PlatformError("Airflow could not prepare its database.")
    print(*grant(load_project(Path.cwd())), sep="\n")


@app.command()
def spark(host: Host = "127.0.0.1", connect_port: ConnectPort = 15002, jdbc_port: JdbcPort = 10000) -> None:
    """The Spark server that runs build on. Its token is TERRACE_SPARK_TOKEN."""
    from terrace.project.load import load_project
    from terrace.services.foreground import serve_builds
    from terrace.services.spark_command import Endpoints

    serve_builds(load_project(Path.cwd()), Endpoints(host, connect_port, jdbc_port, _secret("TERRACE_SPARK_TOKEN")))


@app.command()
def analysts(host: Host = "127.0.0.1", connect_port: ConnectPort = 15002, jdbc_port: JdbcPort = 10000) -> None:
    """A Spark server with the names of gold. Its password is TERRACE_ANALYSTS_PASSWORD."""
    from terrace.project.load import load_settings
    from terrace.services.foreground import serve_analysts
    from terrace.services.spark_command import Endpoints

    password = _secret("TERRACE_ANALYSTS_PASSWORD")
    serve_analysts(load_settings(Path.cwd()), Endpoints(host, connect_port, jdbc_port, password))


def _secret(variable: str) -> str:
    """It becomes part of an address, so it has no punctuation."""
    if len(value := reveal(f"${{{variable}}}")) < _SHORTEST_SECRET or not (value.isascii() and value.isalnum()):
        raise ProjectError(
            f"{variable} is not {_SHORTEST_SECRET} or more letters and digits.", "Use `openssl rand -hex 24`."
        )
    return value
