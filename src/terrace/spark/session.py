"""One Spark session for a command: on the warm server if there is one, else in a JVM of our own."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from terrace.credentials import reveal
from terrace.errors import PlatformError
from terrace.project.graph import Project
from terrace.spark.jars import cache_folder
from terrace.spark.java import require_java
from terrace.spark.launch import (
    SESSION_CONF,
    spark_conf,
    spark_environment,
    spark_log,
    spark_submit,
    with_class_archive,
)
from terrace.spark.server import running_server

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def remote_url(project: Project) -> str | None:
    server = running_server(project)
    return reveal(project.config.spark.remote or "") or (server.url if server else None)


@contextmanager
def open_session(
    project: Project, delta: bool = False, small: bool = False, session_id: str | None = None
) -> Iterator[SparkSession]:
    from pyspark.logger import PySparkLogger

    # PySpark logs each failed query as JSON, with its values, beside the message that terrace gives.
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        PySparkLogger.getLogger(name).disabled = True
    url = remote_url(project)
    if url is None:
        # The JVM ends with this process, and stopping it first would only cost time.
        yield _local(project, delta, small)
        return
    session = _connect(url, session_id or str(uuid.uuid4()))
    try:
        if project.config.spark.remote:
            for key, value in SESSION_CONF.items():
                session.conf.set(key, value)
        yield session
    finally:
        session.stop()


def interrupt(session: SparkSession) -> None:
    # Nothing that Spark writes is visible before terrace commits it, so a failure here loses nothing.
    with suppress(Exception):
        if "connect" not in type(session).__module__:
            session.sparkContext.cancelAllJobs()
        else:
            session.interruptAll()


def interrupt_abandoned(url: str, session_id: str) -> None:
    with suppress(Exception):
        session = _connect(url, session_id)
        session.interruptAll()
        session.stop()


def _connect(url: str, session_id: str) -> SparkSession:
    from pyspark.sql.connect.client.retries import DefaultPolicy
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    # pyspark.sql.functions builds Connect columns only while this is set.
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    separator = ";" if "/;" in url else "/;" if not url.endswith("/") else ";"
    session = ConnectSession(f"{url}{separator}session_id={session_id}")
    # By default the client retries a dead server for ten minutes.
    session.client.set_retry_policies([DefaultPolicy(max_retries=3, initial_backoff=100, max_backoff=1000)])
    ConnectSession._set_default_and_active_session(session)
    return session  # type: ignore[return-value]


def _local(project: Project, delta: bool, small: bool) -> SparkSession:
    from pyspark import SparkConf, SparkContext
    from pyspark.errors import PySparkRuntimeError
    from pyspark.java_gateway import launch_gateway
    from pyspark.sql import SparkSession

    if SparkContext._active_spark_context:
        return SparkSession.builder.config(map=dict(SESSION_CONF)).getOrCreate()
    require_java()
    # With this set, PySpark would start a Connect server in place of the JVM that is asked for.
    os.environ.pop("SPARK_REMOTE", None)
    settings = with_class_archive(spark_conf(project, delta, small), spark_submit().parents[1], cache_folder())
    conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
    # The launcher takes its settings on a command line, which is no place for the others' secrets.
    launch = [(key, value) for key, value in settings.items() if key.startswith("spark.driver.")]
    os.environ.update(spark_environment(project.config.spark.is_on_cluster))
    log = spark_log(project)
    log.parent.mkdir(parents=True, exist_ok=True)
    try:
        with log.open("ab") as stream:
            gateway = launch_gateway(SparkConf(loadDefaults=False).setAll(launch), {"stdout": stream, "stderr": stream})  # type: ignore[no-untyped-call]
    except PySparkRuntimeError:
        raise PlatformError("Spark did not start.", f"See {log}.") from None
    return SparkSession(SparkContext(gateway=gateway, conf=conf))
