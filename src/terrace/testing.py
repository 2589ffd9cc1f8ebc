"""A pytest plugin: the fixture `check_job` runs one job on a few rows."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from terrace.project.graph import Project


@pytest.fixture(scope="session")
def terrace_project(pytestconfig: pytest.Config) -> Project:
    """The project that holds pytest's root folder."""
    from terrace.project.load import load_project

    return load_project(pytestconfig.rootpath)


@pytest.fixture(scope="session")
def terrace_spark(terrace_project: Project) -> Iterator[SparkSession]:
    """The warm server if it is up, or else one JVM for all tests."""
    from terrace.spark.session import open_session

    with open_session(terrace_project, small=True) as session:
        yield session


@pytest.fixture(scope="session")
def check_job(terrace_project: Project, terrace_spark: SparkSession) -> Iterator[Callable[..., object]]:
    """check_job(table, given={input: rows}, expect=rows, settings={...}). A row is a dict."""
    from terrace.run.trial import Trials

    with Trials(terrace_project, terrace_spark) as trials:
        yield trials.check
