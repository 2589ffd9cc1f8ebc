"""A lock in a bucket. Nothing there sees a holder die, so it lasts only while the holder keeps renewing it."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from terrace.buckets import BucketPath, write_deadlines
from terrace.errors import ProjectError

SECONDS = 60.0
_RENEWALS = 6
# A holder stops writing this far into its lease, so that a slow request has ended before a rival takes over.
_USABLE = 2 / 3


@contextmanager
def lease(path: BucketPath, on_wait: Callable[[], None]) -> Iterator[None]:
    tag, is_over = _take(path, on_wait), threading.Event()

    def renew() -> None:
        nonlocal tag
        while not is_over.wait(SECONDS / _RENEWALS):
            with suppress(OSError):
                tag = _write(path, IfMatch=tag)

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        is_over.set()
        renewer.join()
        del write_deadlines[path.key]
        with suppress(OSError):
            path.put(b"", IfMatch=tag)


def _take(path: BucketPath, on_wait: Callable[[], None]) -> str:
    """Clocks on two hosts differ, so a lease has run out when we have watched it go unrenewed for its whole length."""
    watched, since = None, 0.0
    while True:
        try:
            held = path.request("head_object")
        except FileNotFoundError:
            with suppress(FileExistsError):
                path.put(b"", IfNoneMatch="*")
                _require_conditions(path)
            continue
        if held["ContentLength"] and held["ETag"] != watched:
            if watched is None:
                on_wait()
            watched, since = held["ETag"], time.monotonic()
        if not held["ContentLength"] or time.monotonic() - since > SECONDS:
            with suppress(FileExistsError):
                return _write(path, IfMatch=held["ETag"])
        time.sleep(SECONDS / 120)


def _write(path: BucketPath, **condition: str) -> str:
    asked = time.time()
    tag = path.put(uuid.uuid4().bytes, **condition)
    write_deadlines[path.key] = asked + SECONDS * _USABLE
    return tag


def _require_conditions(path: BucketPath) -> None:
    for condition in ({"IfNoneMatch": "*"}, {"IfMatch": '"other"'}):
        with suppress(FileExistsError):
            path.put(b"", **condition)
            path.unlink()
            cause = "this storage ignores conditional writes, so two runs could overwrite each other."
            raise ProjectError(cause, "Use a version of it that honours If-Match and If-None-Match.", str(path))
