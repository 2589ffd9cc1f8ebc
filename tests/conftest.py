from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """The one session of the fast tests. Runs in this process use it too."""
    from terrace.project.load import load_settings
    from terrace.spark.session import open_session

    root = tmp_path_factory.mktemp("spark")
    (root / "conf").mkdir()
    (root / "conf/terrace.yml").write_text("spark: {conf: {spark.master: 'local[2]'}}")
    with open_session(load_settings(root), delta=True, small=True) as session:
        yield session


@pytest.fixture(scope="session")
def terrace_spark(spark):
    return spark


@pytest.fixture
def sandbox(tmp_path, spark):
    from tests.sandbox import Sandbox

    return lambda files=None, name="project": Sandbox(tmp_path / name, files)


@pytest.fixture
def small_files(monkeypatch):
    """Spreads a few rows over several files, so that a build has files to leave alone."""
    for module in ("warehouse.state", "build.frames"):
        monkeypatch.setattr(f"terrace.{module}.FILE_ROWS", 4)
