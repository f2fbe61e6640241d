import json
import shutil
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from lab import DATA, Lab

import harness
from harness.store.layout import Tag
from harness.store.location import Location

TWO = 'a = { plugin = "climber" }\nb = { plugin = "random-search" }'


def search(store, name):
    return store.client.search_runs([store.client.get_experiment_by_name(name).experiment_id])


def test_a_run_is_recorded_with_curves_summaries_and_the_report(lab):
    label = "=it's <b>[é]/.."
    lab.write(f'"{label}" = {{ plugin = "climber" }}', generations=120, seeds=3)
    report = lab.run(figures=True)
    assert list(pd.read_csv(lab.folder / "out" / "runs.csv"))[:10] == [
        *("experiment", "method", "point", "seed", "status", "score"),
        *("evaluations", "cpu_seconds", "reused", "run_id"),
    ]
    with lab.store() as store:
        seeds, [summary] = search(store, "toy/e/seeds"), search(store, "toy/e")
        history = store.client.get_metric_history
        curves = [[p.value for p in history(run.info.run_id, "train/error")] for run in seeds]
        means = history(summary.info.run_id, "train/error")
        files = {file.path for file in store.client.list_artifacts(summary.info.run_id)}
    assert {run.data.tags["method"] for run in [*seeds, summary]} == {label}
    assert summary.info.run_name == label
    assert seeds[0].data.params["encoding.sigma"] == "0.1"
    assert {run.data.metrics["score"] for run in seeds} == set(report.runs["score"])
    assert (len(means), means[0].step, means[-1].step) == (50, 1, 120)
    assert [point.value for point in means] == pytest.approx(np.mean(curves, axis=0))
    assert summary.data.metrics["score"] == pytest.approx(report.runs["score"].mean())
    assert {"report.html", "figures", "summary.csv"} <= files


def test_only_what_is_new_runs(lab):
    lab.write()
    first = lab.run().runs
    lab.write('b = { plugin = "random-search" }\nrenamed = { plugin = "climber" }', seeds=3)
    runs = lab.run().runs
    assert runs[runs["reused"]]["run_id"].tolist() == first["run_id"].tolist()
    assert len(lab.statuses()) == 6
    with lab.store() as store:
        assert {run.info.run_name for run in search(store, "toy/e")} == {"b", "renamed"}


def test_fresh_runs_again_and_keeps_the_old(lab):
    lab.write(seeds=1)
    old, new = lab.run().runs.iloc[0], lab.run(fresh=True).runs.iloc[0]
    assert old.score == new.score and not new.reused
    with lab.store() as store:
        assert store.client.get_run(old.run_id).data.tags[Tag.SUPERSEDED] == new.run_id


def test_an_edited_input_file_reruns_and_says_why(lab, capsys):
    lab.write(task='plugin = "target-weights", matrix = "my matrix.csv"', seeds=1)
    for text in ("1,2\n3,1\n", "1,2\n3,0\n"):
        (lab.folder / "my matrix.csv").write_text(text)
        assert not lab.run().runs["reused"].any()
    assert "target-weights has changed (my matrix.csv)" in capsys.readouterr().out


def test_a_moved_store_reports_and_carries_on(lab, tmp_path, monkeypatch):
    lab.write(seeds=1)
    [run_id] = lab.run().runs["run_id"]
    monkeypatch.chdir(tmp_path)
    moved = Lab(lab.folder.rename(tmp_path / "else where #1"))
    assert harness.report("toy", tracking_uri=moved.uri, figures=False).runs["run_id"].tolist() == [
        run_id
    ]
    assert moved.run(seeds=2).runs["reused"].tolist() == [True, False]
    assert not lab.folder.exists()
    with moved.store() as store:
        assert "champion" in {file.path for file in store.client.list_artifacts(run_id)}


def test_what_was_deleted_is_made_again(lab):
    lab.write()
    first = lab.run().runs
    with lab.store() as store:
        store.client.delete_run(first["run_id"][0])
        store.client.delete_experiment(store.experiment_id("toy/e"))
    assert lab.run().runs["reused"].tolist() == [False, True]
    with lab.store() as store:
        assert len(search(store, "toy/e")) == 1
        store.client.delete_experiment(store.experiment_id("toy/e/seeds"))
    last = lab.run().runs
    assert not last["reused"].any() and last["score"].equals(first["score"])


def test_a_store_of_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(DATA / "store-format-1.tar.xz", tmp_path, filter="data")
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    subprocess.run([sys.executable, "-m", "mlflow", "db", "upgrade", uri], check=True)
    report = harness.report("toy", tracking_uri=uri, out=tmp_path / "out")
    expected = json.loads((tmp_path / "scores.json").read_text())
    assert dict(zip(report.runs["run_id"], report.runs["score"], strict=True)) == expected
    for run_id, score in expected.items():
        folder = tmp_path / "mlflow-harness" / "artifacts" / run_id / "artifacts" / "champion"
        assert harness.load_champion(folder).score == score
    assert len(report.figures["e"]) and not report.pending
    with Lab(tmp_path).store() as store:
        assert not any("earlier" in each.name for each in store.experiments().values())
        shown = search(store, "toy/e")
    assert sorted(run.data.metrics["score"] for run in shown) == pytest.approx(
        sorted(report.summary["mean"])
    )
    assert not any("[seed 0](#/experiments" in run.data.tags[Tag.NOTE] for run in shown)


def test_a_store_from_the_future_is_refused(lab):
    lab.write(seeds=1)
    lab.run()
    with sqlite3.connect(lab.folder / "mlflow.db") as database:
        database.execute("UPDATE tags SET value = '3' WHERE key = ?", [Tag.FORMAT])
    with pytest.raises(harness.BadInput, match="upgrade the harness"):
        lab.run()


@pytest.mark.parametrize("secret", ["hunter2", "p%40ss/word", "a@b#c"])
def test_credentials_are_never_shown(secret):
    location = Location.find(f"https://ann:{secret}@example.org/x?token=t0ps3cret")
    assert str(location) == "https://example.org/x"
    shown = location.redact(f"cannot reach {location.uri}") + repr(location)
    assert not any(word in shown for word in ("ann:", secret, "t0ps3cret"))


def test_a_script_with_no_main_guard_runs_its_own_classes(lab):
    lab.suite.write_text(lab.write().read_text().replace('plugins = ["toys.py"]', ""))
    call = 'print("REUSED", harness.run("toy.toml", plugins={"climber": Climber, "ones": Ones}, seeds=%d, figures=False, quiet=True).runs["reused"].tolist())'  # noqa: E501
    for seeds, reused in [(1, [False]), (2, [True, False])]:
        (lab.folder / "script.py").write_text((DATA / "toys.py").read_text() + call % seeds)
        output = subprocess.check_output([sys.executable, "script.py"], text=True)
        assert output == f"REUSED {reused}\n"


def test_two_plugins_keep_their_own_helpers_of_one_name(lab):
    source = (DATA / "toys.py").read_text().replace("import harness", "import harness, common")
    source = source.replace("self.params.sigma,", "common.SIGMA,").replace('"ones": Ones', "")
    for name, sigma in (("still", 0.0), ("lively", 0.1)):
        (folder := lab.folder / name).mkdir()
        (folder / "common.py").write_text(f"SIGMA = {sigma}")
        (folder / "mine.py").write_text(source.replace('"climber"', f'"{name}"'))
    lab.write()
    files = ["still/mine.py", "lively/mine.py"]
    runs = lab.run(plugins=files, add=["still", "lively"]).runs
    scores = runs.groupby("method")["score"].agg(list)
    assert scores["still"] == [4, 4] and scores["lively"] == scores["a"]


def test_many_metrics_with_odd_names_and_an_infinite_default(lab, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "file:./elsewhere")
    names = ["err %", "err $", "../λ", *(f"the error in case number {i}" for i in range(200))]
    toys = lab.folder / "toys.py"
    source = toys.read_text().replace("error}", f"error}} | dict.fromkeys({names}, error)")
    toys.write_text(
        source.replace("size: int = 2", "size: int = 2\n        cap: float = 1e999"), "utf-8"
    )
    lab.write(seeds=1, generations=2)
    [run_id] = lab.run().runs["run_id"]
    with lab.store() as store:
        run = store.client.get_run(run_id).data
    assert sum(key.startswith("train/") for key in run.metrics) == len(names) + 2
    assert run.params["task.cap"] == "inf"
