"""No store is harmed, and no command fails for ever."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from lab import COMMAND, free_port

import harness
from harness.commands.show import show
from harness.store.location import Location


def artifacts(lab, run_id):
    return lab.folder / "mlflow-harness" / "artifacts" / run_id


@pytest.mark.parametrize("dry_run", [True, False])
def test_an_older_mlflows_database_is_left_as_it_is(lab, dry_run):
    database = lab.folder / "mlflow.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("DROP TABLE webhook_events")
    before = database.read_bytes()
    lab.write()
    with pytest.raises(harness.BadInput, match=r"mlflow db upgrade .*sqlite:///"):
        lab.run(dry_run=dry_run)
    assert database.read_bytes() == before and not (lab.folder / "mlflow-harness").exists()


def test_a_damaged_file_is_named_and_its_run_redone(lab, capsys):
    names = ["curves.npz", "result.json", "champion/weights.npy", "champion/champion.json"]
    harms = [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: path.write_bytes(bytes(path.stat().st_size)),
        Path.unlink,
    ]
    cases = [(name, harm) for name in names for harm in harms] + [("champion", shutil.rmtree)]
    lab.write(seeds=len(cases) + 1)
    before = lab.run().runs
    for (name, harm), run_id in zip(cases, before["run_id"], strict=False):
        harm(artifacts(lab, run_id) / name)
    capsys.readouterr()
    assert harness.report("toy", figures=False).pending == len(cases)
    assert f"{artifacts(lab, before['run_id'][0])}/curves.npz is damaged" in capsys.readouterr().out
    after = lab.run().runs
    assert after["reused"].sum() == 1 and after["score"].equals(before["score"])
    assert "their champion/weights.npy is damaged" in capsys.readouterr().out

    for path in lab.folder.glob("mlflow-harness/artifacts/*/manifest.json"):
        path.write_text("{")
    with pytest.raises(harness.BadInput, match=r"manifest\.json is damaged; run the suite again"):
        harness.report("toy", figures=False)
    assert lab.run().runs["reused"].all()


@pytest.mark.parametrize(
    "uri",
    [
        "sqlite:///mlflow.db?timeout=30",
        "sqlite+pysqlite:///mlflow.db",
        "sqlite:///file:mlflow.db?uri=true&mode=rw",
    ],
)
def test_options_in_an_address_name_the_same_store(lab, uri):
    assert Location.find(uri).database == lab.folder / "mlflow.db"
    with pytest.raises(harness.BadInput, match="has not been run"):
        harness.report("toy", tracking_uri=uri)


def test_a_wrong_address_does_not_promise_to_carry_on(lab, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    lab.write()
    lab.uri = f"http://127.0.0.1:{free_port()}"
    output = (command := lab.start()).communicate()[0]
    assert command.returncode == 1 and "Check the address" in output and "carries on" not in output


def test_the_work_finishes_when_nobody_reads_the_output(lab):
    lab.write()
    command = subprocess.Popen([*COMMAND, "run", "toy.toml"], stdout=subprocess.PIPE)
    command.stdout.readline()
    command.stdout.close()
    assert command.wait() == 0 and (lab.folder / "results" / "toy" / "report.html").exists()


def test_kernels_compile_where_nothing_can_be_written(tmp_path):
    """A file stands where each folder would go, since permissions do not stop root."""
    (tmp_path / "mine.py").write_text("import harness\n@harness.kernel\ndef one(): return 1")
    (tmp_path / "__pycache__").touch()
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "mine.py"))
    command = [sys.executable, "-c", "import mine; print(mine.one())"]
    assert subprocess.check_output(command, cwd=tmp_path, env=os.environ | home) == b"1\n"


def test_a_large_input_file_is_stored_once_and_exported_whole(lab, capsys):
    np.savetxt("big.csv", np.random.default_rng(0).uniform(-1, 1, (60, 70)), delimiter=",")
    lab.write(task='plugin = "target-weights", matrix = "big.csv"', seeds=3)
    run = lab.run().runs.iloc[0]
    assert "60 sources × 70 targets" in capsys.readouterr().out
    size = Path("big.csv").stat().st_size
    assert sum(path.stat().st_size == size for path in Path("mlflow-harness").rglob("*")) == 1
    show(run.run_id, None, [], Path("export"))
    for folder in (artifacts(lab, run.run_id) / "champion", "export"):
        assert harness.Replay(folder).score() == run.score


def test_a_replay_takes_plugins_as_a_run_does(lab):
    exec((lab.folder / "toys.py").read_text(), toys := {"__name__": "__main__"})
    lab.write(seeds=1)
    run = lab.run().runs.iloc[0]
    for plugins in ({"ones": toys["Ones"]}, "toys.py", [Path("toys.py")]):
        assert harness.Replay(artifacts(lab, run.run_id) / "champion", plugins).score() == run.score


def test_a_quiet_run_shows_no_widget(lab, monkeypatch):
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setattr("rich.progress.Progress.start", pytest.fail)
    lab.write(seeds=1)
    assert not lab.run(quiet=True).failed
