"""Turns what Spark or a job raised into an error with a place, a cause and the right exit code."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from terrace.errors import PlatformError, ProjectError, TerraceError, storage_failure

# SQLSTATE classes for a wrong query, or a value that it cannot handle.
_QUERY_STATES = re.compile(r"SQLSTATE: (0A|2[123]|3[89]|42|P0)(?!K03)")
_CONDITION = re.compile(r"\[[A-Z_.]{6,}\].*")


@contextmanager
def explained(root: Path, file: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise explain(error, root, file) from None


def explain(error: Exception, root: Path, file: str = "", shows_values: bool = True) -> TerraceError:
    if isinstance(error, TerraceError):
        return error
    own_lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if Path(f.filename) == root / file]
    place = f"{file}:{own_lines[-1]}" if own_lines else file
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if not kinds & {"PySparkException", "Py4JError", "RpcError", "ConnectionError"}:
        if isinstance(error, OSError) and not own_lines:
            return storage_failure(error)
        if not own_lines:
            raise error
        return ProjectError(f"the job raised {type(error).__name__}: {error}.", "Correct the job.", place)
    text = _text(error)
    conditions = _CONDITION.findall(text.partition("\nJVM stacktrace")[0])
    cause = re.split(r" SQLSTATE|\n", conditions[-1] if conditions else text.strip())[0].rstrip(".") + "."
    if "PythonException" in kinds:
        cause = f"a Python function in the job raised {text.partition('JVM stacktrace')[0].strip().splitlines()[-1]}."
    if not shows_values and "AnalysisException" not in kinds:
        cause = cause.partition("]")[0] + "] (the rest is withheld, as it may be personal)." * ("]" in cause)
    is_misuse = bool(kinds & {"TypeError", "ValueError", "AttributeError", "NotImplementedError", "PythonException"})
    if is_misuse or _QUERY_STATES.search(text):
        line = re.search(r"; line (\d+) pos|\(line (\d+), pos", text)
        if line and file.endswith(".sql"):
            place = f"{file}:{line[1] or line[2]}"
        return ProjectError(cause, "Correct the job." if file else "Correct the query.", place)
    if kinds & {"Py4JNetworkError", "ConnectionError"} or re.search("RETRIES_EXCEEDED|UNAVAILABLE", text):
        return PlatformError("the connection to Spark was lost.", "Run again; `terrace up` restarts a warm server.")
    return PlatformError(f"Spark failed: {cause}", "Run again. Spark's own log is .terrace/logs/spark.log.", file)


def _text(error: Exception) -> str:
    try:
        return str(error)
    except Exception:
        # The text of a Java exception is fetched from the JVM, which may be what was lost.
        return "UNAVAILABLE"
