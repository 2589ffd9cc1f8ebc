"""The record of who read raw through terrace, and when. It never holds a query's text, which may name a person."""

import getpass
import uuid
from collections.abc import Iterable

from terrace.project.graph import Project
from terrace.warehouse.audit import Audit
from terrace.warehouse.layout import audit_folder
from terrace.warehouse.privacy import close


def record_reads(project: Project, command: str, tables: Iterable[str]) -> None:
    """It is written before the read, and joins `audit.reads` when the spool is next committed."""
    audit = Audit(audit_folder(project), uuid.uuid4().hex)
    for table in tables:
        close(audit.folder)
        audit.record("reads", table, [{"who": getpass.getuser(), "command": command}])
