import pytest

from tests.pipelines.reference import MASK_KEY


@pytest.fixture(scope="module", autouse=True)
def known_mask_key():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERRACE_MASK_KEY", MASK_KEY)
        yield


@pytest.fixture
def copy_of(tmp_path):
    return lambda box: box.copy(tmp_path / "copy")
