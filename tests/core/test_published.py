"""Published results stand in for runs, for as long as running would give the same."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lab import Lab

import harness
from harness.store.index import Index
from harness.store.layout import Kind, Tag
from harness.store.published import Published

TASK = """
import numpy as np
import harness

class Slope(harness.Task):
    score = harness.Score("error", minimize=True)

    class Params(harness.Params):
        size: int = 2

    def __init__(self, params, rng):
        nodes = harness.grid(params.size)
        self.substrate = harness.Substrate([harness.Block("main", nodes, nodes)])
        self.goal, self.luck = 1.0, rng.random()

    def evaluate(self, weights, rng):
        error = ((weights - self.goal) ** 2).mean(axis=1) * rng.uniform(1, 1.1)
        return {"fitness": -error, "error": error}

    def test(self, weights, rng):
        return self.evaluate(weights, rng)

@harness.hookimpl
def harness_tasks():
    return {"slope": Slope}
"""
ENCODING = """
import numpy as np
import harness

class Level(harness.Encoding):
    class Params(harness.Params):
        step: float = 0.3

    def __init__(self, params, setup):
        self.params, self.setup, self.best, self.told = params, setup, 0.0, 0

    def ask(self):
        self.levels = self.setup.rng.normal(self.best, self.params.step, self.setup.population)
        return np.outer(self.levels, np.ones(self.setup.substrate.size))

    def tell(self, fitness):
        self.best, self.told = self.levels[fitness.argmax()], self.told + 1

    def describe(self, index):
        return {"parameters": 1}

    def export(self, index):
        return {"level": self.levels[index]}

    @classmethod
    def develop(cls, params, genome, substrate):
        return np.full(substrate.size, genome["level"])

@harness.hookimpl
def harness_encodings():
    return {"level": Level}
"""
SUITE = """
plugins = ["toys.py", "slope.py", "level.py"]

[experiments.e]
task = { plugin = "slope" }
transfer = { size = [3] }
family = "f"
level = 0.5
population = 20
generations = 12
seeds = 3
methods = { a = { plugin = "level" }, b = { plugin = "climber" } }
"""
FILES = {"slope.py": TASK, "level.py": ENCODING, "toy.toml": SUITE}


@pytest.fixture(scope="module")
def publisher(tmp_path_factory, empty_database):
    lab = Lab(tmp_path_factory.mktemp("publisher") / "lab")
    shutil.copy(empty_database, lab.folder)
    for name, text in FILES.items():
        (lab.folder / name).write_text(text)
    lab.report = lab.run()
    harness.publish_results(lab.suite, lab.folder / "results.npz", tracking_uri=lab.uri)
    return lab


@pytest.fixture
def reader(lab, publisher):
    shutil.copy(publisher.folder / "results.npz", lab.folder)
    for name, text in FILES.items():
        Path(name).write_text(text)
    lab.suite.write_text('published = "results.npz"' + SUITE)
    return lab


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def published(report):
    """How many runs of each method were not made here."""
    return (report.runs["published"] != "").groupby(report.runs["method"]).sum().to_dict()


def test_only_the_newcomer_runs_and_is_ranked_among_the_others(reader, publisher, capsys):
    report = reader.run(add="climber:sigma=0.2", figures=True)
    assert "6 published (version " in (output := capsys.readouterr().out) and "3 to run" in output
    assert published(report) == {"a": 3, "b": 3, "climber[sigma=0.2]": 0}
    assert report.ranking["place"].notna().sum() == 3
    theirs, original = report.runs[:6], publisher.report.runs
    same = ["method", "seed", "score", "evaluations", "transfer/size_3/error", "train/error"]
    pd.testing.assert_frame_equal(theirs[same], original[same])
    for name in ("train/error", "test/error"):
        then = publisher.report.curves[name]
        np.testing.assert_array_equal(report.curves[name][: len(then)], then)

    assert theirs[["cpu_seconds", "memory_mb", "cpu_seconds_to_level"]].isna().all(axis=None)
    assert theirs["published_cpu_seconds"].tolist() == original["cpu_seconds"].tolist()
    assert report.curves["cpu_seconds"].notna().sum() == 3 * 12
    page = (report.folder / "report.html").read_text("utf-8")
    assert "Taken from published results: 6 (version " in page and "published CPU s" in page
    with reader.store() as store:
        runs = [store.client.get_run(e.run_id) for e in Index(store).of_kind(Kind.SUMMARY)]
        runs += map(store.client.get_run, report.runs["run_id"])
        for run in runs:
            is_theirs, metrics = run.data.tags["method"] in "ab", run.data.metrics
            assert (Tag.PUBLISHED in run.data.tags) == is_theirs
            assert ("cpu_seconds" in metrics) != is_theirs == ("published_cpu_seconds" in metrics)
            assert store.client.get_metric_history(run.info.run_id, "test/error")

    again = reader.run(add="climber:sigma=0.2")
    assert again.runs["run_id"].tolist() == report.runs["run_id"].tolist()


def test_they_outlive_changes_that_change_no_result(reader, capsys):
    reader.run()
    edit("slope.py", "size: int = 2", "size: int = 2\n        colour: str = 'red'")
    edit("slope.py", '"error": error}', '"error": error, "root": error**0.5}')
    edit("slope.py", "** 2).mean(axis=1)", "** 2).sum(axis=1) / weights.shape[1]")
    edit("level.py", "step: float = 0.3", "step: float = 0.3\n        unused: int = 1")
    assert published(reader.run()) == {"a": 3, "b": 3}
    assert "The code of a and b is not the published one" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rng.uniform(1, 1.1)", "rng.uniform(1, 1.102)"),
        ('"fitness": -error', '"fitness": -2 * error'),
        ("return self.evaluate(weights, rng)", "return self.evaluate(0.99 * weights, rng)"),
        ('return {"fitness', 'error = error.clip(0.02)\n        return {"fitness'),  # good networks
        ("= 1.0, rng.random()", "= 1.0 + (rng.random() < 0.8), 0"),  # only some seeds
        ("= 1.0, rng.random()", "= 1.0 + (params.size > 2), 0"),  # only the transfer
        ("harness.grid(params.size)", "harness.grid(params.size)[::-1]"),
        ("minimize=True", "minimize=False"),
        (
            "    def test(",
            "    def preview(self, w, rng): return self.test(0 * w, rng)\n    def test(",
        ),
    ],
)
def test_a_task_that_scores_differently_is_run_again(reader, capsys, old, new):
    if "1.102" in new:  # they are no longer used from the store, either
        assert published(reader.run()) == {"a": 3, "b": 3}
    edit("slope.py", old, new)
    assert published(reader.run()) == {"a": 0, "b": 0}
    assert "6 published runs cannot be used: slope now scores" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("self.params.step,", "self.params.step / (1 + (self.told == 11)),"),
        ('genome["level"])', 'genome["level"] / 2)'),
    ],
)
def test_an_encoding_that_gives_other_results_is_run_again(reader, capsys, old, new):
    edit("level.py", old, new)
    assert published(reader.run()) == {"a": 0, "b": 3}
    assert "3 published runs cannot be used: level gives other" in capsys.readouterr().out


def publish(lab):
    """A new edition, from runs made in another store."""
    uri = lab.uri.replace("mlflow.db", "publisher.db")
    lab.run(tracking_uri=uri, fresh=True)
    harness.publish_results(lab.suite, "results.npz", tracking_uri=uri)


def test_a_parameter_that_the_file_lacks_may_not_be_set(reader):
    edit("level.py", "step: float = 0.3", "step: float = 0.3\n        extra: int = 1")
    assert published(reader.run(add="level:extra=2")) == {"a": 3, "b": 3, "level[extra=2]": 0}


def test_experiments_that_share_a_task_or_a_method(reader):
    second = SUITE[SUITE.index("[experiments.e]") :].replace(".e]", ".more]")
    third = second.replace(".more]", ".big]").replace('"slope" }', '"slope", size = 3 }')
    reader.suite.write_text(reader.suite.read_text() + second.replace("s = 3", "s = 4") + third)
    publish(reader)
    assert published(reader.run()) == {"a": 10, "b": 10}
    edit("slope.py", 'return {"fitness', 'error = error.clip(0.02)\n        return {"fitness')
    assert published(reader.run(only="big")) == {"a": 0, "b": 0}


def test_chaotic_scores_must_keep_their_mean(reader):
    edit("slope.py", "rng.uniform(1, 1.1)", "0 + 2 + np.sin(1e9 * weights[:, 0].astype(float))")
    edit("slope.py", "np.sin(1e9 * weights", "np.sin(1e9 * weights.sum(axis=1, keepdims=True)")
    publish(reader)
    assert published(reader.run()) == {"a": 3, "b": 3}
    edit("slope.py", "0 + 2 +", "0 + 20 +")
    assert published(reader.run()) == {"a": 0, "b": 0}


def test_a_new_edition_replaces_the_runs_of_the_last(reader):
    before = reader.run().runs["published_cpu_seconds"]
    publish(reader)
    assert (reader.run().runs["published_cpu_seconds"] != before).all()


def test_an_encoding_that_reads_a_variable_is_always_tried(reader, monkeypatch, capsys):
    edit("level.py", "self.params.step,", "float(__import__('os').environ['STEP']),")
    monkeypatch.setenv("STEP", "0.3")
    publish(reader)
    assert "STEP" not in Published.load(Path("results.npz")).contents.model_dump_json()
    monkeypatch.setenv("STEP", "0.01")
    reader.run(dry_run=True)
    assert "takes them to pass" in capsys.readouterr().out
    assert published(reader.run()) == {"a": 0, "b": 3}


def test_a_method_with_seeds_of_both_kinds(reader):
    claim = '{ text = "t", method = "a", is = "better", than = "b", metric = "cpu_seconds" }'
    edit("toy.toml", 'family = "f"', f"claims = [{claim}]")
    reader.run(fresh=True, seeds=1)
    report = reader.run(figures=True)
    assert published(report) == {"a": 2, "b": 2}
    assert "published runs have no cpu_seconds" in report.claims["obstacle"][0]
    assert "Best of those run here" in (report.folder / "report.html").read_text("utf-8")


def test_only_the_very_runs_that_were_published_are_taken(reader):
    assert published(reader.run(generations=11)) == {"a": 0, "b": 0}
    edit("toy.toml", '"level" }', '"level", step = 0.2 }')
    edit("toy.toml", "transfer = { size = [3] }", "")
    report = reader.run(seeds=4)
    assert published(report) == {"a": 0, "b": 3} and len(report.runs) == 8
    assert not any(name.startswith("transfer/") for name in report.runs)
    edit("toy.toml", '"results.npz"', '""')
    assert published(reader.run()) == {"a": 0, "b": 0}


def test_fresh_makes_them_here_even_if_it_is_stopped(reader, publisher, capsys, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("harness.commands.executing.announce", _interrupt)
        reader.run(fresh=True)
    report = reader.run()
    assert "as an earlier command with --fresh has asked" in capsys.readouterr().out
    assert published(report) == {"a": 0, "b": 0}
    assert report.runs["score"].tolist() == publisher.report.runs["score"].tolist()
    edit("slope.py", "import harness", "import harness  # and nothing else")
    assert published(reader.run()) == {"a": 3, "b": 3}
    assert "stand in for 6 runs of this store's" in capsys.readouterr().out


def _interrupt(*arguments):
    raise KeyboardInterrupt


def test_a_dry_run_counts_them_and_stores_nothing(reader, capsys):
    reader.run(dry_run=True, seeds=4)
    assert "0 reused from the store, 2 to run" in capsys.readouterr().out
    assert not reader.statuses()


def test_they_stay_marked_in_a_bundle_and_in_a_new_edition(reader, tmp_path, empty_database):
    edit("toy.toml", "methods = {", 'methods = { c = { plugin = "climber", sigma = 0.2 },')
    report = reader.run()
    harness.export_results(reader.suite, "bundle.zip", tracking_uri=reader.uri)
    other = f"sqlite:///{shutil.copy(empty_database, tmp_path)}"
    imported = harness.import_results("bundle.zip", tracking_uri=other, out=tmp_path / "out")
    assert published(imported) == published(report) == {"a": 3, "b": 3, "c": 0}

    before = Published.load(Path("results.npz"))
    harness.publish_results(reader.suite, "results.npz", tracking_uri=reader.uri)
    after = Published.load(Path("results.npz"))
    assert after.contents.cells[1:] == before.contents.cells
    np.testing.assert_array_equal(after.probe(0).champions, before.probe(0).champions)


def test_bad_input_is_refused_and_nothing_is_lost(reader):
    with pytest.raises(harness.BadInput, match=r"6 runs of toy .* not in the store"):
        harness.publish_results(reader.suite, "new.npz", tracking_uri=reader.uri)
    with pytest.raises(harness.BadInput, match="holds no published results"):
        harness.publish_results(reader.suite, "level.py", tracking_uri=reader.uri)
    assert Path("level.py").read_text() == ENCODING

    from harness.commands.show import show

    with pytest.raises(harness.BadInput, match="comes without its champion"):
        show(reader.run().runs["run_id"][0], reader.uri, [], None)
    Path("results.npz").write_bytes(Path("results.npz").read_bytes()[:-100])
    with pytest.raises(harness.BadInput, match=r"results\.npz is damaged"):
        reader.run()
    Path("results.npz").unlink()
    with pytest.raises(harness.BadInput, match="published: there is no file"):
        reader.run()
