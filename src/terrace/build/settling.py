"""Tells a finished file from one that is still being copied in."""

import fcntl
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from terrace.plan.arrivals import Arrival, stamp_of


def let_settle(arrivals: Sequence[Arrival], seconds: float) -> None:
    """Waits until the newest file has had time to show that it is still growing."""
    newest = max(arrival.stamp[1] for arrival in arrivals) / 1e9
    time.sleep(min(seconds, max(0, newest + seconds - time.time())))


def is_finished(arrival: Arrival) -> bool:
    try:
        return stamp_of(arrival.file) == arrival.stamp and not _is_open_for_writing(arrival.file)
    except FileNotFoundError:
        return False


def _is_open_for_writing(file: Path) -> bool:
    if sys.platform != "linux":
        return False
    with file.open("rb") as stream:
        try:
            # Linux refuses a read lease while anyone writes. Its default signal for a broken lease would kill us.
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
