import os
import subprocess
import sys

import pytest

from harness.cli import main


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Gives `harness` its words in an empty folder, and returns the status and the output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr("signal.signal", lambda number, handler: None)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def give(*words):
        monkeypatch.setattr(sys, "argv", ["harness", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return give


@pytest.fixture
def install(monkeypatch, tmp_path_factory):
    """Does what `pip install -e` would, with no network, and for this test only."""
    before = set(sys.modules)

    def install(folder):
        target = tmp_path_factory.mktemp("site")
        setup = [sys.executable, "-c", "import setuptools; setuptools.setup()"]
        steps = ["egg_info", "--egg-base", target, "build_py", "--build-lib", target]
        subprocess.run([*setup, *steps], cwd=folder, check=True, capture_output=True)
        monkeypatch.syspath_prepend(target)
        monkeypatch.setenv("PYTHONPATH", str(target), prepend=os.pathsep)

    yield install
    for name in set(sys.modules) - before:
        if name.startswith("harness_") and not name.startswith("harness_plugins"):
            del sys.modules[name]
