"""Runs the user's code: a function or a query over DataFrames."""

import importlib
import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Mapping, Set
from pathlib import Path
from types import ModuleType

from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession

from terrace.errors import ProjectError
from terrace.names import quoted
from terrace.project.jobs import Job
from terrace.projection.sql_values import with_values

_importing = threading.Lock()
_imported_for: dict[str, object] = {}


def function_of(root: Path, job: Job, run: object) -> Callable[..., object] | None:
    if job.code.query is not None:
        return None
    module = module_of(root, job.file.removesuffix(".py").replace("/", "."), job.code.packages, run)
    function: Callable[..., object] = getattr(module, job.name)
    return function


def module_of(root: Path, name: str, packages: Set[str], run: object) -> ModuleType:
    """As the project's `packages` are now, though this process may have imported them for an earlier run."""
    with _importing:
        _forget(package for package in packages if _imported_for.get(package) is not run)
        _imported_for.update(dict.fromkeys(packages, run))
        # Python trusts cached bytecode through an edit that keeps a file's size and second.
        earlier, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        sys.path.insert(0, str(root))
        try:
            module = importlib.import_module(name)
        finally:
            sys.path.remove(str(root))
            sys.dont_write_bytecode = earlier
        # Executors do not have the project's files, so its functions travel whole.
        for package in packages & sys.modules.keys():
            cloudpickle.register_pickle_by_value(sys.modules[package])  # type: ignore[no-untyped-call]
    return module


def call(
    spark: SparkSession,
    job: Job,
    function: Callable[..., object] | None,
    inputs: Mapping[str, DataFrame],
    parameters: Mapping[str, object],
) -> DataFrame:
    if function is None:
        steps = ", ".join(f"{quoted(name)} as (select * from {view_of(rows)})" for name, rows in inputs.items())
        return spark.sql(f"with {steps} select * from ({with_values(job.code.query or '', parameters)})")
    result = function(**inputs, **parameters)
    if not isinstance(result, DataFrame):
        raise ProjectError(f"{job.name} returned {type(result).__name__}.", "Return a DataFrame.", job.place)
    return result


def view_of(rows: DataFrame) -> str:
    name = f"terrace_{uuid.uuid4().hex}"
    rows.createTempView(name)
    return name


def _forget(packages: Iterable[str]) -> None:
    if stale := set(packages):
        for name in [name for name in list(sys.modules) if name.partition(".")[0] in stale]:
            del sys.modules[name]
        importlib.invalidate_caches()
