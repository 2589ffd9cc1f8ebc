"""The secret behind keyed hashes."""

import os
import secrets
from contextlib import suppress

from terrace.project.graph import Project
from terrace.warehouse.durable import create_file
from terrace.warehouse.layout import mask_key_file

KEY_VARIABLE = "TERRACE_MASK_KEY"


def mask_key(project: Project) -> str:
    if key := os.environ.get(KEY_VARIABLE):
        return key
    path = mask_key_file(project)
    if not path.exists():
        with suppress(FileExistsError):
            create_file(path, secrets.token_hex(32), mode=0o600)
    return path.read_text().strip()
