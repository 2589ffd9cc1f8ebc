"""One writer at a time for each environment. The system releases the lock when its holder dies."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from terrace.errors import PlatformError
from terrace.project.graph import Project
from terrace.warehouse.layout import lock_file

logger = logging.getLogger(__name__)


@contextmanager
def writer_lock(project: Project) -> Iterator[None]:
    """Holds the lock, and reports a storage failure under it as one that a retry may mend."""
    lock = FileLock(lock_file(project))
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.warning("Another run is writing to this warehouse. Waiting for it to end.")
            lock.acquire()
        yield
    except OSError as error:
        raise storage_failure(error) from error
    finally:
        lock.release()


def storage_failure(error: OSError) -> PlatformError:
    remedy = "Every table is still whole. Check the disk's free space and permissions, then run again."
    return PlatformError(f"storage failed: {error.strerror or error}.", remedy, str(error.filename or ""))
