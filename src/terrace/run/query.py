"""Spark SQL over the warehouse."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import sqlglot

from terrace.errors import ProjectError, suggest
from terrace.project.graph import Project
from terrace.spark.catalog import register, register_all, relations
from terrace.spark.failures import explained
from terrace.spark.server import running_server
from terrace.spark.session import open_session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@contextmanager
def query(project: Project, sql: str) -> Iterator[DataFrame]:
    words, built = set(re.findall(r"\w+", sql.lower())), relations(project)
    if not project.is_production:
        _refuse_writes(project, sql)
    with explained(project.root):
        register_all(project)
    try:
        with explained(project.root), open_session(project, delta=True) as session:
            if not running_server(project):
                # Registering a table costs a read of its log, so a JVM of our own learns only the names in use.
                register(session, (each for each in built if each.name in words or "show" in words))
            yield session.sql(sql)
    except ProjectError as error:
        if missing := re.search(r"TABLE_OR_VIEW_NOT_FOUND\] The table or view (\S+)", error.cause):
            raise _no_such_table(
                project, missing[1].replace("`", ""), {f"{r.database}.{r.name}" for r in built}
            ) from None
        raise


def _refuse_writes(project: Project, sql: str) -> None:
    try:
        words = [token.token_type.name for token in sqlglot.tokenize(sql, "spark")]
    except sqlglot.TokenError:
        words = []
    # A query can begin with `with` or `from`, and so can an insert.
    writes = any(word in ("INSERT", "MERGE", "UPDATE", "DELETE") for word in words)
    first = re.sub(r"(?s)--[^\n]*|/\*.*?\*/", "", sql).lstrip(" \t\r\n(")
    if writes or not re.match(r"(select|with|from|values|table|show|desc|describe|explain)\b", first, re.IGNORECASE):
        cause = f"in {project.environment}, `terrace sql` only reads, so that it cannot change prod or the lake."
        raise ProjectError(cause, "Give a query. Quote a column that is named after a command with backticks.")


def _no_such_table(project: Project, name: str, built: set[str]) -> ProjectError:
    bare = name.rpartition(".")[2]
    if same := [each for each in built if each.endswith(f".{bare}")]:
        remedy = f"Did you mean {same[0]}?"
    elif bare in project.nodes:
        remedy = f"It is not built yet: `terrace run +{bare}` builds it."
    else:
        remedy = suggest(name, built, "`terrace ls` lists the tables.")
    return ProjectError(f"there is no table named {name}.", remedy)
