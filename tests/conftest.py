import os
import shutil
from importlib.util import find_spec

import pytest
from lab import Lab

import harness

for name in ("MLFLOW_TRACKING_URI", "HARNESS_SLICE_SECONDS"):
    os.environ.pop(name, None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """PyBullet alone may be absent, since on most systems it has to be compiled."""
    try:
        return (yield)
    except harness.NotInstalled as error:
        if "PyBullet" in str(error) and not find_spec("pybullet"):
            pytest.skip(str(error))
        raise


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Making MLflow's tables takes a second or two, so most tests start from a copy."""
    lab = Lab(tmp_path_factory.mktemp("empty"))
    with lab.store():
        return lab.folder / "mlflow.db"


@pytest.fixture
def lab(tmp_path, empty_database, monkeypatch):
    lab = Lab(tmp_path / "lab é")
    shutil.copy(empty_database, lab.folder)
    monkeypatch.chdir(lab.folder)
    return lab
