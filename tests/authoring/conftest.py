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
