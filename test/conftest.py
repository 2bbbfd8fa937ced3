import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("training"):
        pytest.importorskip("torch", reason="the train extra is not installed")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("THERMOBS_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real recordings are not part of the project; point THERMOBS_DATA at them")
    return folder
