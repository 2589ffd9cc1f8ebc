"""Starts a project's warm Spark Connect server."""

import os
import secrets
from pathlib import Path

import psutil

from terrace.project.graph import Project
from terrace.services import processes
from terrace.spark.catalog import register_all
from terrace.spark.java import require_java
from terrace.spark.launch import spark_conf, spark_environment, spark_submit
from terrace.spark.server import ServerAddress, address_file
from terrace.warehouse.durable import replace_file

SERVICE = "spark"
_USUAL_PORT = 15002
_MAIN_CLASS = "org.apache.spark.sql.connect.service.SparkConnectServer"


def url_file(project: Project) -> Path:
    """Holds the server's address with its token, for clients that know nothing of terrace."""
    return project.runtime_path / "spark-remote"


def start_spark(project: Project) -> ServerAddress:
    require_java()
    stop_spark(project)
    port, token = processes.free_port(_USUAL_PORT), secrets.token_hex(32)
    conf = spark_conf(project) | {
        "spark.connect.grpc.binding.address": processes.LOOPBACK,
        "spark.connect.grpc.binding.port": str(port),
    }
    options = [word for name, value in conf.items() for word in ("--conf", f"{name}={value}")]
    command = [str(spark_submit()), "--class", _MAIN_CLASS, *options, "spark-internal"]
    own = {"SPARK_CONNECT_AUTHENTICATE_TOKEN": token}
    server = processes.start(project, SERVICE, "spark", command, {**os.environ, **spark_environment(), **own})
    processes.wait_until("Spark", lambda: processes.listening(port), [server])
    pid = server.process.pid
    address = ServerAddress(pid=pid, started=psutil.Process(pid).create_time(), port=port, token=token)
    address.save(project)
    replace_file(url_file(project), address.url, mode=0o600)
    register_all(project)
    return address


def stop_spark(project: Project) -> bool:
    address_file(project).unlink(missing_ok=True)
    url_file(project).unlink(missing_ok=True)
    return processes.stop(project, SERVICE)
