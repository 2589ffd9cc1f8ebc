"""Where the warm Spark server of `terrace up` is, if it is running."""

from pathlib import Path

import psutil

from terrace.project.graph import Project
from terrace.warehouse.durable import replace_file
from terrace.warehouse.state import Record


class ServerAddress(Record):
    pid: int
    started: float
    port: int
    jdbc_port: int
    token: str

    @property
    def url(self) -> str:
        # The client sends a token without TLS only to the literal name `localhost`.
        return f"sc://localhost:{self.port}/;token={self.token}"

    def save(self, project: Project) -> None:
        replace_file(address_file(project), self.model_dump_json(), mode=0o600)


def address_file(project: Project) -> Path:
    return project.runtime_path / "spark-server.json"


def running_server(project: Project) -> ServerAddress | None:
    try:
        address = ServerAddress.model_validate_json(address_file(project).read_bytes())
        process = psutil.Process(address.pid)
        # The start time tells the server from a later process with the same id.
        is_alive = abs(process.create_time() - address.started) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except FileNotFoundError, psutil.Error:
        return None
    return address if is_alive else None
