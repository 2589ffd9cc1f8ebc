"""Spark SQL over the warehouse."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import sqlglot

from terrace.dates import Dates
from terrace.errors import ProjectError, suggest
from terrace.plan.known import Known
from terrace.plan.request import new_run_id
from terrace.plan.size import is_small
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.project.metrics import SEMANTIC_FOLDER
from terrace.spark.catalog import register, register_all, relations, table_behind, withdrawal_of
from terrace.spark.failures import explained
from terrace.spark.metrics import metric_query
from terrace.spark.server import running_server
from terrace.spark.session import open_session, remote_url
from terrace.warehouse.audit import Audit
from terrace.warehouse.layout import LAKE, audit_folder, table_folder
from terrace.warehouse.lock import writer_lock
from terrace.warehouse.reads import record_reads

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@contextmanager
def query(project: Project, sql: str) -> Iterator[DataFrame]:
    words = set(re.findall(r"\w+", sql.lower()))
    if not project.is_production:
        _refuse_writes(project, sql)
    _keep_record(project, words)
    built = relations(project)
    with explained(project.root):
        register_all(project)
    named = [name for name, node in project.nodes.items() if name in words]
    small = bool(named) and not remote_url(project) and is_small(Known(project), named)
    try:
        with explained(project.root), open_session(project, delta=True, small=small) as session:
            if project.config.spark.remote or not (running_server(project) or project.config.spark.metastore):
                # Registering a table costs a read of its log, so a JVM of our own learns only the names in use.
                register(session, (each for each in built if each.name in words or "show" in words))
            yield session.sql(sql)
    except ProjectError as error:
        if missing := re.search(r"TABLE_OR_VIEW_NOT_FOUND\] The table or view (\S+)", error.cause):
            raise _no_such_table(
                project, missing[1].replace("`", ""), {f"{r.database}.{r.name}" for r in built}
            ) from None
        raise


def question(project: Project, name: str, by: Sequence[str], dates: Dates | None) -> str:
    """The SQL that answers a question about a metric."""
    if name not in project.metrics:
        remedy = suggest(name, project.metrics, f"`terrace metric` lists those in {SEMANTIC_FOLDER}.")
        raise ProjectError(f"there is no metric named {name}.", remedy)
    metric = project.metrics[name]
    if (table := table_behind(project, metric)) is None:
        cause = f"{metric.table} is not built with the columns that {name} reads."
        raise ProjectError(cause, f"`terrace run +{metric.table}` builds it.", metric.place)
    return metric_query(metric, table.sql_name, by, dates)


def _keep_record(project: Project, words: set[str]) -> None:
    """A query that so much as spells a raw table's name or the lake's counts as reading it."""
    named = [source.name for source in project.sources if {source.name, source.lake_name} & words]
    record_reads(project, "sql", named or [LAKE] * any(word.endswith(LAKE) for word in words))
    if "reads" in words and (audit := Audit(audit_folder(project), new_run_id())).has_spooled("reads"):
        with writer_lock(project):
            audit.flush()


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
    node = project.nodes.get(bare)
    if isinstance(node, Job) and (reason := withdrawal_of(table_folder(project, node))):
        return ProjectError(f"{name} is withdrawn: {reason}", "`terrace status` says what it waits for.")
    if same := [each for each in built if each.endswith(f".{bare}")]:
        remedy = f"Did you mean {same[0]}?"
    elif bare in project.nodes:
        remedy = f"It is not built yet: `terrace run +{bare}` builds it."
    else:
        remedy = suggest(name, built, "`terrace ls` lists the tables.")
    return ProjectError(f"there is no table named {name}.", remedy)
