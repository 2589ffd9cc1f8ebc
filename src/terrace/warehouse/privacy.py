"""On a disk, whatever holds values is its owner's alone, until `terrace grants` opens it."""

import os
import stat
import sys
from pathlib import Path

from terrace.buckets import BucketPath
from terrace.project.graph import Project
from terrace.warehouse import layout


def close_roots(project: Project) -> None:
    """Makes each root before anything is put in it, and closes one that a copy or a restore left open."""
    databases = {layout.database_folder(project, node) for node in project.nodes.values()}
    records = layout.audit_folder(project), layout.docs_folder(project), layout.retired_folder(project)
    for folder in (*databases, *records, layout.secrets_folder(project), project.runtime_path):
        close(folder)


def close(folder: Path) -> None:
    if isinstance(folder, BucketPath):
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    # With an access list, the group's bits limit what the named readers may do.
    is_listed = sys.platform == "linux" and "system.posix_acl_access" in os.listxattr(folder)
    unwanted = stat.S_IRWXO | (0 if is_listed else stat.S_IRWXG)
    if status.st_mode & unwanted and status.st_uid == os.geteuid():
        folder.chmod(stat.S_IMODE(status.st_mode) & ~unwanted)
