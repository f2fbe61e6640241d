import tomllib

import pytest
from lab import plan

import harness
from harness.registry import Registry

METHODS = """a = { plugin = "climber", sigma = 0.001, tune.sigma = { from = 0.01, to = 1 } }
b = { plugin = "climber", sweep.sigma = [0.1, 0.2], tune.batch = { from = 2, to = 9 } }
c = { plugin = "random-search" }"""


def test_equal_trials_on_other_seeds_repeat_and_give_a_suite(lab, capsys):
    lab.write(METHODS, generations=10)
    (lab.folder / "sub").mkdir()
    options = {"out": "sub/tuned.toml", "seeds": 2, "add": "direct:optimizer=ga"}
    trials = harness.tune("toy.toml", trials=6, workers=2, **options)
    assert trials.groupby("method").size().to_dict() == dict.fromkeys(
        ["a", "b[sigma=0.1]", "b[sigma=0.2]", "direct[optimizer=ga]"], 6
    )
    written, stored = (lab.folder / "sub/tuned.toml").read_text(), len(lab.statuses())
    assert harness.tune("toy.toml", trials=6, workers=1, **options).equals(trials)
    assert (lab.folder / "sub/tuned.toml").read_text() == written and len(lab.statuses()) == stored
    with lab.store() as store:
        shown = store.client.search_runs([store.experiment_id("toy/e/tuning")])
        seeds = store.client.search_runs([store.experiment_id("toy tuning/e/seeds")])
    assert sorted(run.data.metrics["score"] for run in shown) == sorted(trials["score"])
    assert {run.data.params["seed"] for run in seeds} == {"1000000", "1000001"}

    assert tomllib.loads(written)["extends"] == "../toy.toml"
    report = harness.run("sub/tuned.toml", workers=1, figures=False)
    best = trials.loc[trials.groupby("method")["score"].idxmin()].set_index("method")
    summary = report.summary.set_index("method")
    assert summary["encoding.sigma"]["a"] == best["sigma"]["a"] > 0.001
    assert (
        "Tuned with 6 trials each, on 2 other seeds" in (report.folder / "report.html").read_text()
    )
    assert "Not tuned: c." in capsys.readouterr().out


def test_a_newcomer_to_a_tuned_suite_gets_the_same_effort_and_no_other_is_tuned_again(lab):
    lab.write(METHODS, generations=10)
    effort = {"trials": 2, "seeds": 1, "generations": 3}
    together = harness.tune("toy.toml", out="all.toml", add="direct", workers=1, **effort)
    harness.tune("toy.toml", out="tuned.toml", workers=1, **effort)
    with pytest.raises(harness.BadInput, match="--trials: the methods of e were tuned with 2"):
        harness.tune("tuned.toml", out="later.toml", add="direct", trials=3)
    later = harness.tune("tuned.toml", out="later.toml", add="direct", workers=1)
    assert later["method"].tolist() == ["direct"] * 2
    assert later["score"].tolist() == together.query("method == 'direct'")["score"].tolist()
    [then], [now] = (plan(name).experiments for name in ("all.toml", "later.toml"))
    assert (now.note, now.cells[-1].keys) == (then.note, then.cells[-1].keys)


@pytest.mark.parametrize(
    ("space", "out", "words"),
    [
        ("tune.sigm = [1]", "t.toml", "a.tune.sigm: unknown key; did you mean 'sigma'"),
        ("tune.sigma = { from = 0, to = 1, log = true }", "t.toml", "above 0"),
        ('tune.sigma = [1, "x"]', "t.toml", "sigma"),
        ("batch = 2", "t.toml", "no method has anything to tune"),
        ("tune.sigma = [1]", "toy.toml", "would lose a suite"),
    ],
)
def test_bad_input_is_refused_before_any_trial(lab, space, out, words):
    lab.write(f'a = {{ plugin = "climber", {space} }}')
    with pytest.raises(harness.BadInput, match=words):
        harness.tune("toy.toml", out=out, workers=1)
    assert lab.statuses() == []


def test_built_in_spaces_hold_only_valid_values():
    plugins = Registry().plugins["encoding"]
    bare = {name for name, plugin in plugins.items() if not plugin.cls.search_space}
    assert bare == {"least-squares", "motif", "random-search"}
    methods = {
        f"{name} {key}": {
            "plugin": name,
            "sweep": {key: span if isinstance(span, list) else [span["from"], span["to"]]},
        }
        | ({"max_hidden": 1} if name == "hyperneat-limited" else {})
        for name, plugin in plugins.items()
        for key, span in plugin.cls.search_space.items()
    }
    budget = {"population": 5, "generations": 1, "seeds": 1}
    suite = {**budget, "methods": methods, "experiments": {"e": {"task": {"plugin": "retina"}}}}
    assert len(plan(suite).experiments[0].methods) >= 2 * len(methods)
