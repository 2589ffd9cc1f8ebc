"""Starts a project's warm Spark server."""

import secrets
from pathlib import Path

import psutil

from terrace.project.graph import Project
from terrace.services import processes
from terrace.services.spark_command import Endpoints, server_command
from terrace.spark.catalog import register_all
from terrace.spark.java import require_java
from terrace.spark.launch import spark_conf, write_properties
from terrace.spark.server import ServerAddress, address_file
from terrace.warehouse.durable import replace_file

SERVICE = "spark"
USUAL_CONNECT_PORT, USUAL_JDBC_PORT = 15002, 10000


def url_file(project: Project) -> Path:
    """Holds the server's address with its token, for clients that know nothing of terrace."""
    return project.runtime_path / "spark-remote"


def token_file(project: Project) -> Path:
    return project.runtime_path / "spark-token"


def shell_settings(project: Project) -> Path:
    """For a stock `spark-sql`, which runs in a JVM of its own."""
    return project.runtime_path / "spark-sql.properties"


def start_spark(project: Project) -> ServerAddress:
    require_java()
    stop_spark(project)
    ports = project.config.ports
    port = processes.choose_port("spark", ports.spark, USUAL_CONNECT_PORT)
    jdbc_port = processes.choose_port("jdbc", ports.jdbc, USUAL_JDBC_PORT)
    token = secrets.token_hex(32)
    server = processes.start(
        project, SERVICE, "spark", *server_command(project, Endpoints(processes.LOOPBACK, port, jdbc_port, token))
    )
    processes.wait_until("Spark", lambda: processes.listening(port) and processes.listening(jdbc_port), [server])
    pid = server.process.pid
    address = ServerAddress(
        pid=pid, started=psutil.Process(pid).create_time(), port=port, jdbc_port=jdbc_port, token=token
    )
    address.save(project)
    replace_file(url_file(project), address.url, mode=0o600)
    replace_file(token_file(project), token, mode=0o600)
    write_properties(spark_conf(project), shell_settings(project))
    register_all(project)
    return address


def stop_spark(project: Project) -> bool:
    for file in (address_file, url_file, token_file):
        file(project).unlink(missing_ok=True)
    return processes.stop(project, SERVICE)
