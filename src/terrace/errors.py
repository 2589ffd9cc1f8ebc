"""The failures that terrace reports. An error's type decides the exit code and whether a retry can help."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from terrace.redaction import redacted

EXIT_REFUSED = 1


class TerraceError(Exception):
    exit_code: int

    def __init__(self, cause: str, remedy: str = "", place: str = "") -> None:
        cause, remedy, place = map(redacted, (cause, remedy, place))
        super().__init__(cause, remedy, place)
        self.cause = cause
        self.remedy = remedy
        self.place = place

    def __str__(self) -> str:
        located = f"{self.place}: {self.cause}" if self.place else self.cause
        return f"{located} {self.remedy}".strip()


class ProjectError(TerraceError):
    """The project or the call is wrong, so a retry cannot help."""

    exit_code = 2


class PlatformError(TerraceError):
    """Spark, storage or the network failed, so a retry may help."""

    exit_code = 3


class Mistakes(list[ProjectError]):
    """Gathers mistakes, so that a user can mend them all in one go."""

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except ProjectError as error:
            self.append(error)

    def raise_any(self) -> None:
        if self:
            raise self[0] if len(self) == 1 else ProjectError("\n".join([f"{len(self)} mistakes.", *map(str, self)]))


def storage_failure(error: OSError) -> PlatformError:
    remedy = "Every table is still whole. Check the storage's free space, permissions and address, then run again."
    return PlatformError(f"storage failed: {error.strerror or error}.", remedy, str(error.filename or ""))


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A remedy for a misspelt name."""
    near = get_close_matches(name, sorted(known), n=1)
    return f"Did you mean {near[0]}?" if near else otherwise
