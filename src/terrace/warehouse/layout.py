"""Where things are in the warehouse folder."""

from pathlib import Path

from terrace.project.graph import Node, Project
from terrace.project.jobs import Job
from terrace.project.roles import AUDIT
from terrace.project.sources import Source
from terrace.warehouse.delta_log import DeltaLog

LAKE = "data_lake"
SCRATCH = "_scratch"


def database_folder(project: Project, node: Node) -> Path:
    return project.warehouse_path / (project.database(LAKE) if isinstance(node, Source) else project.database_of(node))


def own_folder(project: Project, node: Node) -> Path:
    return own_lake_folder(project, node) if isinstance(node, Source) else table_folder(project, node)


def table_folder(project: Project, job: Job) -> Path:
    return project.warehouse_path / project.database_of(job) / job.name


def lake_folder(project: Project, source: Source) -> Path:
    """Production's lake, which every environment reads. A source that it lacks gets the environment's own."""
    shared = project.warehouse_path / LAKE / source.lake_name
    return shared if DeltaLog(shared).exists() else own_lake_folder(project, source)


def own_lake_folder(project: Project, source: Source) -> Path:
    return project.warehouse_path / project.database(LAKE) / source.lake_name


def audit_folder(project: Project) -> Path:
    return project.warehouse_path / project.database(AUDIT)


def docs_folder(project: Project) -> Path:
    return project.warehouse_path / "_data_docs" / project.environment


def site_folder(project: Project) -> Path:
    return docs_folder(project) / "site"


def catalog_folder(project: Project) -> Path:
    return project.warehouse_path / "_catalog" / project.environment


def gold_script(project: Project) -> Path:
    return catalog_folder(project) / "gold.sql"


def role_script(project: Project, role: str) -> Path:
    return catalog_folder(project) / "roles" / f"{role}.sql"


def secrets_folder(project: Project) -> Path:
    return project.warehouse_path / "_secrets"


def mask_key_file(project: Project) -> Path:
    return secrets_folder(project) / "mask.key"


def erasures_file(project: Project) -> Path:
    return secrets_folder(project) / "erasures.json"


def retired_folder(project: Project) -> Path:
    return project.warehouse_path / "_retired"


def lock_file(project: Project) -> Path:
    return project.warehouse_path / "_locks" / f"{project.environment}.lock"
