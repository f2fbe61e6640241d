import shutil
import subprocess

import psutil
import pytest
from lab import Lab, kill_tree, write_slow_suite


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, empty_database):
    lab = Lab(tmp_path_factory.mktemp("undisturbed"))
    shutil.copy(empty_database, lab.folder)
    write_slow_suite(lab, pause=0)
    return lab.record(lab.run().runs)


@pytest.fixture
def slow(lab, monkeypatch):
    """A lab whose runs take many slices."""
    monkeypatch.setenv("HARNESS_SLICE_SECONDS", "0.1")
    monkeypatch.setenv("TOY_LOG", str(lab.folder / "asked.log"))
    (lab.folder / "asked.log").touch()
    write_slow_suite(lab)
    return lab


@pytest.fixture
def spawn():
    """Starts a server, and ends it and its children after the test."""
    started = []

    def start(*command, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started.append(psutil.Popen(list(map(str, command)), **quiet, **options))
        return started[-1]

    yield start
    for process in started:
        kill_tree(process)
