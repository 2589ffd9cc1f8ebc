"""The command of a Spark server: one JVM that answers Spark Connect and JDBC, both only to a holder of its token."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from terrace.errors import PlatformError
from terrace.fingerprint import fingerprint
from terrace.project.graph import Project
from terrace.spark.jars import cache_folder
from terrace.spark.java import require_java
from terrace.spark.launch import spark_conf, spark_environment, spark_submit, write_properties
from terrace.warehouse.privacy import close

_MAIN_CLASS = "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"
_TOKEN_CHECK = Path(__file__).with_name("TokenCheck.java")


@dataclass(frozen=True, slots=True)
class Endpoints:
    host: str
    connect_port: int
    jdbc_port: int
    token: str


def server_command(project: Project, at: Endpoints) -> tuple[list[str], dict[str, str]]:
    """With the environment to run it in."""
    close(project.runtime_path)
    conf, scratch = spark_conf(project), project.runtime_path / "hive"
    hive = {
        "hive.server2.thrift.bind.host": at.host,
        "hive.server2.thrift.port": str(at.jdbc_port),
        "hive.server2.authentication": "CUSTOM",
        "hive.server2.custom.authentication.class": _TOKEN_CHECK.stem,
        "hive.server2.enable.doAs": "false",
        "hive.server2.logging.operation.enabled": "false",
        "hive.exec.scratchdir": str(scratch / "shared"),
        "hive.exec.local.scratchdir": str(scratch / "local"),
    }
    conf |= {
        "spark.plugins": ",".join(
            filter(None, ("org.apache.spark.sql.connect.SparkConnectPlugin", conf.get("spark.plugins")))
        ),
        "spark.connect.grpc.binding.address": at.host,
        "spark.connect.grpc.binding.port": str(at.connect_port),
        "spark.driver.extraClassPath": os.pathsep.join((conf["spark.driver.extraClassPath"], str(_token_check()))),
    }
    write_properties(conf, properties := project.runtime_path / "spark-server.properties")
    options = [word for name, value in hive.items() for word in ("--hiveconf", f"{name}={value}")]
    command = [
        str(spark_submit()),
        "--properties-file",
        str(properties),
        "--class",
        _MAIN_CLASS,
        "spark-internal",
        *options,
    ]
    own = spark_environment(project.config.spark.is_on_cluster) | {"SPARK_CONNECT_AUTHENTICATE_TOKEN": at.token}
    return command, {**os.environ, **own}


def _token_check() -> Path:
    """The Thrift server has no simple password of its own. Users may have no javac, but Spark ships a compiler."""
    folder = cache_folder() / f"token-check-{fingerprint(_TOKEN_CHECK.read_text())}"
    if not folder.is_dir():
        jars = spark_submit().parents[1] / "jars"
        with TemporaryDirectory(dir=folder.parent) as scratch:
            command = [
                str(require_java()[0]),
                "-cp",
                str(jars / "*"),
                "org.codehaus.commons.compiler.samples.CompilerDemo",
            ]
            needed = os.pathsep.join(map(str, jars.glob("spark-hive-thriftserver*")))
            (made := Path(scratch, "classes")).mkdir()
            done = subprocess.run(
                [*command, "-d", made, "-classpath", needed, _TOKEN_CHECK], capture_output=True, text=True, check=False
            )
            if done.returncode:
                raise PlatformError(f"the JDBC server's password check did not compile: {done.stderr.strip()}")
            if not folder.is_dir():
                made.rename(folder)
    return folder
