"""Tables that are still in the warehouse, though their job or source was deleted, renamed or moved."""

from pathlib import Path

from terrace.project.graph import Project
from terrace.project.layers import Layer
from terrace.warehouse.delta_log import DeltaLog
from terrace.warehouse.layout import LAKE, own_lake_folder, table_folder
from terrace.warehouse.store import PRIVATE


def orphans(project: Project) -> dict[str, Path]:
    """Each one's folder, by its full name."""
    databases = (LAKE, *(layer for layer in Layer if layer is not Layer.PUBLISHED), "published_reporting__*")
    folders = {path for name in databases for path in project.warehouse_path.glob(f"{project.database(name)}/*")}
    folders -= {table_folder(project, job) for job in project.jobs}
    folders -= {own_lake_folder(project, source) for source in project.sources}
    ours = (folder for folder in sorted(folders) if (folder / PRIVATE).is_dir() and DeltaLog(folder).exists())
    return {f"{folder.parent.name}.{folder.name}": folder for folder in ours}


def orphan_notices(project: Project) -> list[str]:
    option = "" if project.is_production else f" --env {project.environment}"
    return [
        f"{name} is in the warehouse, but nothing builds it any more. `terrace retire {name}{option}` retires it."
        for name in orphans(project)
    ]
