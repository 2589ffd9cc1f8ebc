"""Roles as POSIX access lists on the warehouse's folders."""

import grp
import pwd
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from terrace.access.reach import readable_folders
from terrace.errors import PlatformError, ProjectError
from terrace.project.graph import Project
from terrace.project.roles import Role
from terrace.warehouse import layout
from terrace.warehouse.orphans import orphans
from terrace.warehouse.store import PRIVATE

_OWNER_ONLY = ("u::rwX", "g::---", "o::---")


def apply_permissions(project: Project) -> Iterator[str]:
    """Replaces every list, so a reader who has left `conf/access.yml` loses access. Needs the writer's lock."""
    if not shutil.which("setfacl"):
        raise ProjectError("setfacl is not installed.", "On Linux, install the package `acl`.")
    readers = defaultdict[Path, set[str]](set)
    for role in project.roles:
        accounts, folders = _accounts(role), readable_folders(project, role)
        for folder in folders:
            folder.mkdir(exist_ok=True)
            readers[folder] |= accounts
        names = ", ".join(".".join(folder.relative_to(project.warehouse_path).parts) for folder in folders)
        yield f"{role.name} reads {names or 'nothing yet'}." if accounts else f"{role.name} has no users or groups."
    everyone = set().union(*readers.values())
    databases = {layout.database_folder(project, node) for node in project.nodes.values()}
    databases |= {layout.audit_folder(project), *(folder.parent for folder in orphans(project).values())}
    for database in databases:
        tables = [path for path in database.iterdir() if path.is_dir()]
        passing = set().union(*(readers[table] for table in tables)) - readers[database]
        for table in tables:
            _open_table(table, readers[database] | readers[table])
        _set([database], [*_entries(readers[database]), *(f"{account}:--x" for account in passing)])
    catalog = layout.catalog_folder(project)
    catalog.mkdir(parents=True, exist_ok=True)
    _set([catalog, *catalog.rglob("*")], _entries(everyone))
    if everyone:
        ways_in = ",".join(f"{account}:r-x" for account in everyone)
        _setfacl(["--modify", ways_in], [project.warehouse_path, catalog.parent])


def _accounts(role: Role) -> set[str]:
    try:
        users = {f"u:{pwd.getpwnam(name).pw_uid}" for name in role.declared.users}
        return users | {f"g:{grp.getgrnam(name).gr_gid}" for name in role.declared.groups}
    except KeyError as error:
        cause = f"this machine has no user or group {error.args[0].rpartition(': ')[2]}."
        raise ProjectError(cause, "Correct the name, or add the account.", role.place) from None


def _open_table(table: Path, accounts: Collection[str]) -> None:
    private = table / PRIVATE
    if private.is_dir():
        # Drafts are made in here, and keep what they inherit when they move out into the table.
        _set([private], _entries(accounts, now=False))
    _set([table, *(path for path in table.rglob("*") if not path.is_relative_to(private))], _entries(accounts))


def _entries(accounts: Collection[str], now: bool = True) -> list[str]:
    named = [f"{account}:r-X" for account in sorted(accounts)]
    return [*_OWNER_ONLY, *(named if now else ()), *(f"d:{entry}" for entry in (*_OWNER_ONLY, *named))]


def _set(paths: Collection[Path], entries: Collection[str]) -> None:
    _setfacl(["--set", ",".join(entries)], [path for path in paths if path.is_dir()])
    own = (entry for entry in entries if not entry.startswith("d:"))
    _setfacl(["--set", ",".join(own)], [path for path in paths if not path.is_dir()])


def _setfacl(options: list[str], paths: list[Path]) -> None:
    for start in range(0, len(paths), 500):
        command = ["setfacl", *options, "--", *map(str, paths[start : start + 500])]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            remedy = "Run it as the warehouse's owner, on a file system that has access lists."
            raise PlatformError(f"{done.stderr.splitlines()[0]}.", remedy)
