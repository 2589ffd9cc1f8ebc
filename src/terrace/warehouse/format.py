"""The version of what the warehouse stores, so that an older terrace never misreads a newer one's files."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from terrace.errors import ProjectError
from terrace.warehouse.durable import create_file

FORMAT = 1
FORMAT_FILE = "_format"


def record_format(warehouse: Path) -> None:
    require_known_format.cache_clear()
    if not require_known_format(warehouse):
        with suppress(FileExistsError):
            create_file(warehouse / FORMAT_FILE, f"{FORMAT}\n")


@cache
def require_known_format(warehouse: Path) -> bool:
    """False if nothing has been written yet."""
    try:
        found = (warehouse / FORMAT_FILE).read_text().strip()
    except FileNotFoundError:
        return False
    if found != str(FORMAT):
        cause = f"the warehouse is in format {found}, and this terrace knows only format {FORMAT}."
        raise ProjectError(cause, "Upgrade terrace. Nothing was changed.", str(warehouse / FORMAT_FILE))
    return True
