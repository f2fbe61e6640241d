import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import harness
from harness.store.index import Index
from harness.store.layout import Kind
from harness.store.location import Location
from harness.store.tracking import open_store

PLUGIN = """
import harness

class Level(harness.VectorEncoding):
    class Params(harness.Params):
        fails: bool = False

    @classmethod
    def dimension(cls, params, substrate):
        return 1

    @classmethod
    def decode(cls, params, vectors, substrate):
        if params.fails:
            raise RuntimeError("out of ideas")
        return 9 * vectors.repeat(substrate.size, axis=1)

@harness.hookimpl
def harness_encodings():
    return {"level": Level}
"""
METHODS = ["hyperneat", "wavelet", "dct", "least-squares", "level"]
SUITE = f"""
plugins = ["level.py"]
[experiments.given]
task = {{ plugin = "target-weights", matrix = "matrix.csv" }}
population = 20
generations = 4
seeds = 2
first_seed = 5
[experiments.given.methods]
broken = {{ plugin = "level", fails = true }}
{"".join(f'{name} = {{ plugin = "{name}" }}{chr(10)}' for name in METHODS)}
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("stored")
    shutil.copy(empty_database, folder)
    for name, text in (("level.py", PLUGIN), ("s.toml", SUITE), ("matrix.csv", "5,1,0\n2,-1,1")):
        (folder / name).write_text(text)
    with ThreadPoolExecutor(1) as thread:
        report = harness.run(
            folder / "s.toml", executor=thread, tracking_uri=folder / "mlflow.db", out=folder
        )
    (folder / "matrix.csv").unlink()
    return folder, report.runs.drop_duplicates("method").set_index("method")


@pytest.fixture
def show(command, stored):
    return lambda *words: command("show", *words, "--tracking-uri", stored[0] / "mlflow.db")


@pytest.mark.parametrize("method", METHODS)
def test_the_export_loads_and_scores_the_same(show, stored, method):
    run, plugin = stored[1].loc[method], stored[0] / "level.py"
    status, output = show(run.run_id[:10].upper(), "--plugin", plugin)
    assert (status, "warning" in output) == (0, False), output
    assert output.count(f": {run.score:.6g}") == 3

    folder = Path(shutil.move(f"results/show/{run.run_id}", "moved"))
    replay = harness.Replay(folder, [plugin])
    assert replay.score() == replay.score(replay.develop()) == run.score
    assert np.array_equal(replay.develop(), np.load(folder / "weights.npy"))
    assert harness.load_champion(folder).matrices["main"].shape == (2, 3)

    pictures = {path.name for path in folder.glob("*.png") if min(Image.open(path).size) > 100}
    assert len(pictures) == 3 and {"weights.png", "target.png"} < pictures
    assert all(name in output for name in pictures)
    curves = pd.read_csv(folder / "curves.csv", index_col="generation")
    assert curves.index[0] == 1
    assert curves["test/error"].iloc[-1] == pytest.approx(run.score)


def test_without_its_plugin_it_exports_and_uses_stored_pictures(show, stored):
    run = stored[1].loc["level"]
    status, output = show(run.run_id, "--out", "here")
    assert status == 0
    assert "unknown encoding 'level'" in output and "stored with the run: genome.png" in output
    assert Path("here/genome.png").exists()
    assert harness.Replay("here").score() == run.score


def test_a_changed_plugin_is_noticed(show, stored):
    Path("level.py").write_text(PLUGIN.replace("9 *", "2 *"))
    assert "not the stored score" in show(stored[1].run_id["level"], "--plugin", "level.py")[1]


def test_runs_without_a_champion_are_explained(show, stored):
    folder, runs = stored
    with open_store(Location.find(folder / "mlflow.db")) as store:
        index = Index(store)
    assert len(index.by_id) > 16
    common = Counter(run_id[0] for run_id in index.by_id).most_common(1)[0][0]
    for run, said in [
        ("nonsense", "runs.csv"),
        ("", "runs.csv"),
        (common, f"runs begin with '{common}'"),
        (runs.run_id["broken"], "out of ideas"),
        (index.of_kind(Kind.SUMMARY)[0].run_id, "seed 6"),
        (index.of_kind(Kind.PLAN)[0].run_id, "runs.csv"),
    ]:
        status, output = show(run)
        assert (status, said in output) == (2, True), output
    assert not Path("results").exists()


def test_a_later_format_is_refused(show, stored):
    show(stored[1].run_id["dct"], "--out", "here")
    record = Path("here/champion.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 2}))
    with pytest.raises(harness.BadInput, match="has format 2"):
        harness.Replay("here")
