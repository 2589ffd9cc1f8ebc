"""One writer at a time for each environment. A holder that dies loses the lock."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from terrace.buckets import BucketPath
from terrace.errors import storage_failure
from terrace.project.graph import Project
from terrace.warehouse.format import record_format
from terrace.warehouse.layout import lock_file
from terrace.warehouse.lease import lease
from terrace.warehouse.privacy import close_roots

logger = logging.getLogger(__name__)


@contextmanager
def writer_lock(project: Project) -> Iterator[None]:
    """Holds the lock, and reports a storage failure under it as one that a retry may mend."""
    path = lock_file(project)
    try:
        with lease(path, _say_waiting) if isinstance(path, BucketPath) else _file_lock(path):
            record_format(project.warehouse_path)
            close_roots(project)
            yield
    except OSError as error:
        raise storage_failure(error) from error


@contextmanager
def _file_lock(path: Path) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        _say_waiting()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _say_waiting() -> None:
    logger.warning("Another run is writing to this warehouse. Waiting for it to end.")
