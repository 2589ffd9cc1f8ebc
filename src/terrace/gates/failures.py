"""Whose fault it is when a check raises: the check's, the data's or the platform's."""

import re

from pyspark.errors import AnalysisException, PySparkException, PythonException

from terrace.errors import ProjectError
from terrace.gates.library import GreatExpectationsError

_WRONG_ARGUMENTS = (GreatExpectationsError, ValueError, TypeError, LookupError)


def data_error(error: Exception) -> str:
    """Names an error that some row caused, and raises any other. Spark's own words can quote the row."""
    while isinstance(error, GreatExpectationsError) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    if isinstance(error, PythonException):
        names = re.findall(r"^[\w.]*?(\w+(?:Error|Exception)):", str(error), re.MULTILINE)
        if not names or names[-1] in ("MemoryError", "OSError", "ModuleNotFoundError", "ImportError"):
            raise error
        return str(names[-1])
    if isinstance(error, PySparkException):
        condition = error.getCondition() or ""
        is_unsound = isinstance(error, AnalysisException) and condition != "PATH_NOT_FOUND"
        if is_unsound or condition.startswith("INVALID_PARAMETER_VALUE.PATTERN"):
            raise ProjectError(f"Spark cannot run it: {_first_sentences(error)}") from None
        # SQLSTATE class 22 is for data exceptions.
        if (error.getSqlState() or "").startswith("22"):
            return condition
    elif isinstance(error, _WRONG_ARGUMENTS):
        raise ProjectError(f"Great Expectations cannot run it: {_first_sentences(error)}") from None
    raise error


def _first_sentences(error: Exception) -> str:
    return re.split(r" SQLSTATE|\n", str(error).strip())[0]
