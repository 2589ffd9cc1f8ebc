"""The Spark servers as a container runs them: in the foreground, logging to standard error."""

import logging
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import pairwise

import sqlglot

from terrace.errors import PlatformError
from terrace.project.config import SparkSettings
from terrace.project.graph import Project
from terrace.services import processes
from terrace.services.spark_command import Endpoints, server_command
from terrace.spark.failures import explain
from terrace.spark.session import open_session
from terrace.warehouse.layout import gold_script

_POLL_SECONDS = 2
_NAMED = re.compile(r"create (?:(table) if not exists|or replace (view)) (`\w+`\.`\w+`)")


def serve_builds(project: Project, at: Endpoints) -> None:
    with _server(project, at) as server:
        server.wait()


def serve_analysts(project: Project, at: Endpoints) -> None:
    """It has no cluster and no metastore. What it can read is up to the account that runs it."""
    project = _with_spark(project, SparkSettings(memory=project.config.spark.memory))
    client = _with_spark(project, SparkSettings(remote=f"sc://localhost:{at.connect_port}/;token={at.token}"))
    with _server(project, at) as server:
        given: list[str] = []
        while server.poll() is None:
            if processes.listening(at.connect_port):
                given = _follow_gold(client, given)
            time.sleep(_POLL_SECONDS)


def _follow_gold(project: Project, given: list[str]) -> list[str]:
    """Returns the statements that are now in effect. One that fails is tried again."""
    from pyspark.errors import PySparkException

    wanted = _statements(gold_script(project).read_text(encoding="utf-8"))
    if wanted == given:
        return given
    done = []
    with open_session(project) as session:
        for gone in filter(None, (_NAMED.match(statement) for statement in given if statement not in wanted)):
            session.sql(f"drop {gone[1] or gone[2]} if exists {gone[3]}")
        for statement in wanted:
            # A new basis cannot be read until it is granted, which must not keep the other tables from anyone.
            try:
                if statement not in given:
                    session.sql(statement)
                done.append(statement)
            except PySparkException as error:
                _warn_once(f"A gold table cannot be read yet: {explain(error, project.root).cause}")
    return done


_warn_once = cache(logging.getLogger(__name__).warning)


def _statements(script: str) -> list[str]:
    ends = [token.start for token in sqlglot.tokenize(script, "spark") if token.token_type.name == "SEMICOLON"]
    return [script[start + 1 : end].strip() for start, end in pairwise((-1, *ends))]


def _with_spark(project: Project, spark: SparkSettings) -> Project:
    return replace(project, config=project.config.model_copy(update={"spark": spark}))


@contextmanager
def _server(project: Project, at: Endpoints) -> Iterator[subprocess.Popen[bytes]]:
    command, environment = server_command(project, at)
    with subprocess.Popen(command, env=environment, cwd=project.runtime_path) as server:
        try:
            yield server
        finally:
            server.terminate()
    raise PlatformError(f"Spark ended, with code {server.returncode}.")
