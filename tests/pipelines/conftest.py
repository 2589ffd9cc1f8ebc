import shutil

import pytest

from tests.pipelines.reference import MASK_KEY, reference_project


@pytest.fixture(scope="module", autouse=True)
def known_mask_key():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERRACE_MASK_KEY", MASK_KEY)
        yield


@pytest.fixture
def copy_of(tmp_path):
    """A test that changes a built project takes a copy, which costs less than another build."""
    return lambda box: reference_project(shutil.copytree(box.root, tmp_path / "copy"))
