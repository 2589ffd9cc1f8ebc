"""Takes a table that nothing builds any more out of the warehouse. Its files are moved, and never deleted."""

from terrace.errors import ProjectError, suggest
from terrace.plan.request import new_run_id
from terrace.project.graph import Project
from terrace.spark.catalog import unregister
from terrace.spark.failures import explained
from terrace.warehouse.audit import Audit
from terrace.warehouse.layout import audit_folder, retired_folder
from terrace.warehouse.lock import writer_lock
from terrace.warehouse.orphans import orphans
from terrace.warehouse.state import TableState
from terrace.warehouse.store import Store
from terrace.warehouse.withdrawal import remove_extracts


def retire(project: Project, table: str, who: str) -> list[str]:
    with writer_lock(project):
        found = orphans(project)
        chosen = {name: folder for name, folder in found.items() if table in (name, folder.name)}
        if not chosen:
            if node := project.nodes.get(table.rpartition(".")[2]):
                raise ProjectError(f"{node.file} still builds {node.name}.", "Delete that first.")
            remedy = suggest(table, found, "`terrace status` names the tables that can be.")
            raise ProjectError(f"there is no table named {table} to be retired.", remedy)
        audit, lines = Audit(audit_folder(project), new_run_id()), []
        for name, folder in chosen.items():
            target = retired_folder(project) / f"{name}-{audit.run_id}"
            with explained(project.root):
                unregister(project, folder)
            remove_extracts(Store(folder, TableState), project.extracts_path)
            target.parent.mkdir(exist_ok=True)
            folder.rename(target)
            audit.record("runs", folder.name, [{"status": "retired", "message": f"by {who}, to {target}"}])
            lines.append(f"{name} is retired. Its files are in {target}.")
        audit.flush()
    return lines
