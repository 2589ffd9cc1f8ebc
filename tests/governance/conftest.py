import pytest

from tests.clinic import CAT, CLINIC, opt_out, send_records
from tests.sandbox import Sandbox


@pytest.fixture(scope="session")
def built_clinic(tmp_path_factory, spark):
    box = Sandbox(tmp_path_factory.mktemp("clinic"), CLINIC)
    send_records(box)
    opt_out(box, "03-01", CAT)
    box.run()
    return box


@pytest.fixture
def clinic(built_clinic, tmp_path):
    return built_clinic.copy(tmp_path / "clinic")
