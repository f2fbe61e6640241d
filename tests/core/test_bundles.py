import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from lab import DATA, Lab

import harness
from harness.commands.show import show
from harness.numerics.onnx_export import to_onnx
from harness.store import bundles

FIXTURE = DATA / "bundle-format-1.zip"


def members(path):
    with zipfile.ZipFile(path) as bundle:
        return {name: bundle.read(name) for name in bundle.namelist()}


def test_results_travel_to_another_folder(lab, tmp_path, monkeypatch):
    np.savetxt("big.csv", np.random.default_rng(0).uniform(-1, 1, (30, 30)), delimiter=",")
    methods = 'a = { plugin = "climber" }\nb = { plugin = "climber", fault = "raises" }'
    lab.write(methods, f'plugin = "target-weights", matrix = "{lab.folder}/big.csv"')
    mine = lab.run().runs
    harness.export_results(lab.suite, tmp_path / "toy.zip")
    content = b"".join(members(tmp_path / "toy.zip").values())
    assert tmp_path.name.encode() not in content

    theirs = Lab(tmp_path / "theirs")
    shutil.copy("big.csv", theirs.folder)
    monkeypatch.chdir(theirs.folder)
    counts = set()
    for _ in range(2):
        imported = harness.import_results(tmp_path / "toy.zip").runs
        with theirs.store() as store:
            counts.add(len(store.entries()))
    assert len(counts) == 1
    columns = ["method", "seed", "status", "score", "cpu_seconds", "failure"]
    assert imported[columns].equals(mine[columns])
    assert harness.report("toy", figures=False).runs.equals(imported)
    show(imported["run_id"][0], None, [], Path("shown"))
    assert harness.Replay("shown").score() == mine["score"][0]
    assert harness.load_champion("shown").coordinates["main"][0].shape[0] == 30
    with theirs.store() as store:
        assert len(store.client.get_metric_history(imported["run_id"][0], "train/error")) == 6
    theirs.write('a = { plugin = "climber" }', 'plugin = "target-weights", matrix = "big.csv"')
    assert theirs.run(add="random-search").runs["reused"].tolist() == [True, True, False, False]

    monkeypatch.chdir(lab.folder)
    assert harness.import_results(tmp_path / "toy.zip").runs["run_id"].equals(mine["run_id"])


def test_a_bundle_of_format_1_opens_whole(lab):
    runs = harness.import_results(FIXTURE, quiet=True).runs
    results = [json.loads(v) for k, v in members(FIXTURE).items() if k.endswith("result.json")]
    assert sorted(runs["score"]) == sorted(result["score"] for result in results) != []


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("run /home/a b/s.toml --plugin ~/x/p.py", "run s.toml --plugin p.py"),
        (r"no file C:\Users\ann\m.csv", "no file m.csv"),
        ("http://ann:secret@host/a/b", "http://host/a/b"),
        (r"train/error, $\alpha\beta$, a / b / c", r"train/error, $\alpha\beta$, a / b / c"),
    ],
)
def test_paths_and_credentials_go_and_other_text_stays(text, shared):
    assert bundles._anonymous(text) == shared


def first(files, ending):
    return next(name for name in files if name.endswith(ending))


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda files: files.pop(first(files, "curves.npz")), "curves.npz is missing"),
        (lambda files: files.pop(first(files, "result.json")), "lacks result.json"),
        (lambda files: files.update({first(files, "weights.npy"): b"x"}), "not what was exported"),
        (lambda files: files.update({"../outside.txt": b"x"}), "which no bundle has"),
        (lambda files: files.update({"/tmp/outside.txt": b"x"}), "which no bundle has"),
        (lambda files: files.update({"bundle.json": b'{"format": 2}'}), "upgrade the harness"),
        (lambda files: files.update({"bundle.json": b"[]"}), "is damaged"),
        (lambda files: files.update({first(files, "weights.npy"): bytes(10**7)}), "over the limit"),
        (None, "is damaged"),
    ],
)
def test_a_bad_bundle_is_refused_whole(tmp_path, monkeypatch, harm, words):
    monkeypatch.setattr(bundles, "MAX_BYTES", 10**7)
    (path := tmp_path / "bad.zip").write_bytes(FIXTURE.read_bytes()[:-100])
    if harm:
        harm(files := members(FIXTURE))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
            for name, content in files.items():
                bundle.writestr(name, content)
    with pytest.raises(harness.BadInput, match=words):
        harness.import_results(path, tracking_uri=tmp_path / "mlflow.db")
    assert list(tmp_path.iterdir()) == [path]


def run_onnx(model, inputs):
    return onnxruntime.InferenceSession(model).run(None, {"inputs": inputs.astype(np.float32)})[0]


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("retina", {"modules": 4}),
        ("retina", {"hidden": "lattice"}),
        ("bit-mirroring", {}),
        ("digits", {}),
        ("arcade", {}),
        ("gymnasium", {"env": "CartPole-v1"}),
    ],
)
def test_onnx_gives_the_tasks_own_outputs(name, params):
    network, rng = harness.make_task(name, **params).network, np.random.default_rng(0)
    weights = rng.normal(0, 0.3, network.substrate.size)
    inputs = rng.normal(0, 1, (9, network.n_inputs))
    outputs = run_onnx(to_onnx(network, weights).SerializeToString(), inputs)
    assert outputs == pytest.approx(network.forward(weights[None], inputs)[0], abs=1e-4)


def test_show_writes_a_network_that_runs_without_the_harness(lab):
    lab.write('a = { plugin = "random-search" }', 'plugin = "retina"', seeds=1)
    show(lab.run().runs["run_id"][0], None, [], Path("shown"))
    replay, inputs = harness.Replay("shown"), np.random.default_rng(0).choice([-1, 1], (20, 8))
    expected = replay.task.network.forward(replay.champion.weights[None], inputs)[0]
    assert run_onnx("shown/network.onnx", inputs) == pytest.approx(expected, abs=1e-5)
