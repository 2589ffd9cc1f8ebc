"""Registers built tables by name. A catalog holds nothing that cannot be remade from the warehouse."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from terrace.errors import ProjectError
from terrace.fingerprint import fingerprint
from terrace.names import quoted, snake_case, sql_text
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.project.load import load_project
from terrace.project.metrics import SEMANTIC, Metric
from terrace.project.sources import Source
from terrace.spark.metrics import metric_view
from terrace.spark.server import running_server
from terrace.spark.session import open_session
from terrace.warehouse import layout
from terrace.warehouse.delta_log import DeltaLog
from terrace.warehouse.durable import replace_file
from terrace.warehouse.ledger import ORIGIN
from terrace.warehouse.state import TableState
from terrace.warehouse.store import Store, lake_store, table_store

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@dataclass(frozen=True, slots=True)
class Relation:
    database: str
    name: str
    statements: tuple[str, ...]
    folder: Path | None = None

    @property
    def sql_name(self) -> str:
        return f"{quoted(self.database)}.{quoted(self.name)}"


def relations(project: Project) -> list[Relation]:
    """Another environment also sees production's tables."""
    audit = layout.audit_folder(project)
    found = [_table(audit.name, folder) for folder in audit.glob("*") if DeltaLog(folder).exists()]
    for node in project.nodes.values():
        found += _lake_and_view(project, node) if isinstance(node, Source) else _job_table(project, node)
    found += (view for metric in project.metrics.values() for view in _metric_view(project, metric))
    return found if project.is_production else found + relations(project.production)


def withdrawal_of(folder: Path) -> str | None:
    """Why a table is withdrawn, if it is. It then has no name, since a query of no rows would be a wrong answer."""
    state = Store(folder, TableState).recorded()
    return state.withdrawn if state else None


def table_behind(project: Project, metric: Metric) -> Relation | None:
    """The environment's own table, or else production's."""
    job = project.nodes[metric.table]
    assert isinstance(job, Job)
    for store in (table_store(each, job) for each in (project, project.production)):
        if state := store.recorded():
            is_usable = not state.withdrawn and not metric.lacks(state.columns)
            return _table(store.folder.parent.name, store.folder) if is_usable else None
    return None


def register(session: SparkSession, chosen: Iterable[Relation]) -> None:
    for statement in _statements(chosen):
        session.sql(statement)


def register_all(project: Project) -> None:
    """Gives each catalog that outlasts this command the names that it lacks."""
    whole = project if project.nodes else load_project(project.root, project.environment)
    write_scripts(whole)
    if (catalog := _lasting_catalog(project)) is None:
        return
    identity, record = catalog
    done: set[str] = set()
    with suppress(FileNotFoundError):
        done = set(json.loads(record.read_bytes()))
    keyed = {fingerprint(identity, relation.statements): relation for relation in relations(whole)}
    if lacking := [relation for key, relation in keyed.items() if key not in done]:
        with open_session(project, delta=True) as session:
            if project.config.spark.shares_catalog:
                for relation in lacking:
                    _require_ours(session, relation)
            register(session, lacking)
        replace_file(record, json.dumps(list(keyed)))


def write_scripts(project: Project) -> None:
    """SQL that gives any Spark the names of this environment's gold tables, and of each role's tables."""
    chosen = {layout.gold_script(project): [job for job in project.jobs if job.layer.tier == "gold"]}
    chosen |= {
        layout.role_script(project, role.name): list(filter(role.covers, project.jobs)) for role in project.roles
    }
    for script, jobs in chosen.items():
        names = {job.name for job in jobs}
        tables = [table for job in jobs for table in _job_table(project, job)]
        views = [
            view for each in project.metrics.values() if each.table in names for view in _metric_view(project, each)
        ]
        text = "".join(f"{statement};\n" for statement in _statements((*tables, *views)))
        if not script.exists() or script.read_text(encoding="utf-8") != text:
            replace_file(script, text)


def unregister(project: Project, folder: Path) -> None:
    """Takes a table's name out of the catalog, and its raw view's if it is in the lake."""
    if _lasting_catalog(project):
        with open_session(project, delta=True) as session:
            if folder.parent.name == project.database(layout.LAKE):
                session.sql(f"drop view if exists {quoted(project.database('raw'))}.{quoted(f'raw_{folder.name}')}")
            session.sql(f"drop table if exists {quoted(folder.parent.name)}.{quoted(folder.name)}")
        forget_registered(project)


def forget_registered(project: Project) -> None:
    if catalog := _lasting_catalog(project):
        catalog[1].unlink(missing_ok=True)


def _lasting_catalog(project: Project) -> tuple[object, Path] | None:
    """What tells it from any other, and the record of what it has been given."""
    settings = project.config.spark
    if settings.shares_catalog:
        identity = settings.remote, settings.metastore and settings.metastore.url
        return identity, layout.catalog_folder(project) / "registered.json"
    server = running_server(project)
    return (server.started, project.runtime_path / "registered.json") if server else None


def _require_ours(session: SparkSession, relation: Relation) -> None:
    """In a shared catalog, a name may already be another warehouse's. Its readers would get that one's rows."""
    if relation.folder and session.catalog.tableExists(relation.sql_name):
        found = session.sql(
            f"show table extended in {quoted(relation.database)} like {sql_text(relation.name)}"
        ).first()
        location = re.search(r"(?m)^Location: (?:file:)?(.*)$", found["information"]) if found else None
        if not location or str(relation.folder) not in (location[1], unquote(location[1])):
            cause = f"the catalog already has a {relation.database}.{relation.name} that is not {relation.folder}."
            raise ProjectError(cause, "Rename the job, or drop that name from the catalog if it is out of date.")


def _statements(chosen: Iterable[Relation]) -> Iterable[str]:
    return dict.fromkeys(statement for relation in chosen for statement in relation.statements)


def _table(database: str, folder: Path) -> Relation:
    name = f"{quoted(database)}.{quoted(folder.name)}"
    create = f"create table if not exists {name} using delta location {sql_text(str(folder))}"
    return Relation(database, folder.name, (f"create database if not exists {quoted(database)}", create), folder)


def _job_table(project: Project, job: Job) -> list[Relation]:
    state = (store := table_store(project, job)).recorded()
    is_named = not state.withdrawn if state else store.log.exists()
    return [_table(project.database_of(job), store.folder)] if is_named else []


def _lake_and_view(project: Project, source: Source) -> list[Relation]:
    store = lake_store(project, source)
    ledger = store.load()
    if ledger is None:
        return []
    if source.declared.is_in_place:
        # Its rows are in a table that has a name or a path of its own, and that this catalog may not be able to see.
        return []
    lake, database = _table(store.folder.parent.name, store.folder), project.database_of(source)
    columns = ledger.view_columns("name") | {name: name for name in ORIGIN}
    notes = {snake_case(name): note.description for name, note in source.declared.codebook.items()}
    named = [quoted(name) + f" comment {sql_text(notes.get(name, ''))}" * (name in notes) for name in columns]
    selected = ", ".join(f"{sql} as {quoted(name)}" for name, sql in columns.items())
    body = f"({', '.join(named)}) comment {sql_text(source.description)} as select {selected}"
    return [lake, _view(database, source.name, lake, f"{body} from {lake.sql_name}")]


def _metric_view(project: Project, metric: Metric) -> list[Relation]:
    if (table := table_behind(project, metric)) is None:
        return []
    body = f"comment {sql_text(metric.description)} as {metric_view(metric, table.sql_name)}"
    return [_view(project.database(SEMANTIC), metric.name, table, body)]


def _view(database: str, name: str, table: Relation, body: str) -> Relation:
    create = f"create or replace view {quoted(database)}.{quoted(name)} {body}"
    return Relation(database, name, (*table.statements, f"create database if not exists {quoted(database)}", create))
