"""The folders that a role may read."""

from pathlib import Path

from terrace.project.graph import Project
from terrace.project.roles import Role
from terrace.warehouse import layout


def readable_folders(project: Project, role: Role) -> list[Path]:
    """Databases, and tables in other databases."""
    nodes = project.nodes.values()
    whole = {layout.database_folder(project, node) for node in nodes if role.covers_database_of(node)}
    single = {layout.own_folder(project, node) for node in nodes if node.name in role.tables}
    audit = [layout.audit_folder(project)] * role.reads_audit
    return sorted({*whole, *audit, *(folder for folder in single if folder.parent not in whole)})
