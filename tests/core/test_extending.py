"""Suites that build on suites, and the options that change them."""

import numpy as np
import pytest
from lab import plan

import harness
from harness.suite.loading import load_suite

BASE = """
plugins = ["toys.py"]
population = 5
generations = 6
seeds = 2
[methods]
a = { plugin = "climber", sigma = 0.2 }
b = { plugin = "climber", sweep.sigma = [1, 2] }
[experiments.shared]
task = { plugin = "target-weights", matrix = "m.csv" }
claims = [{ text = "", method = "a", is = "better", than = "b[sigma=1.0]" }]
[experiments.own]
task = { plugin = "ones" }
methods.c = { plugin = "random-search" }
"""


def methods(made):
    return {each.name: {m.label: m.params for m in each.methods} for each in made.experiments}


@pytest.fixture
def heir(lab):
    (lab.folder / "base.toml").write_text(BASE)
    (lab.folder / "m.csv").write_text("0.5,1.5\n2.5,0.5\n")
    (folder := lab.folder / "other").mkdir()
    (folder / "m.csv").write_text("not the base's")
    return folder / "heir.toml"


def test_tables_merge_and_files_stay_beside_their_own_suite(heir):
    heir.write_text(
        'extends = "../base.toml"\nseeds = 3\nmethods.a.batch = 2\nmethods.d.plugin = "wavelet"\n'
        'experiments.shared.methods."b[sigma=2.0]".batch = 7'
    )
    found = methods(made := plan(heir))
    assert list(found["shared"]) == ["a", "b[sigma=1.0]", "b[sigma=2.0]", "d"]
    assert list(found["own"]) == ["c"] and made.experiments[0].seeds == [0, 1, 2]
    assert [(p["sigma"], p["batch"]) for p in [*found["shared"].values()][:3]] == [
        (0.2, 2),
        (1, None),
        (2, 7),
    ]
    assert made.experiments[0].cells[1].keys[:2] == plan("base.toml").experiments[0].cells[1].keys


def test_a_shipped_suite_is_extended_by_name(heir):
    heir.write_text('extends = "leaderboard"\nmethods.mine.plugin = "cppn"')
    suite = load_suite(heir, "quick")
    assert list(suite.experiments) == list(load_suite("leaderboard").experiments)
    assert {"mine", "mosaic"} <= suite.experiments["visual"].methods.keys()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('extends = "heir.toml"', "heir.toml -> heir.toml is a cycle"),
        ('extends = "../loop.toml"', "heir.toml -> loop.toml -> heir.toml is a cycle"),
        ('extends = "leaderbord"', "did you mean 'leaderboard'"),
        ('extends = ["a", "b"]', "expected a suite's name or path"),
        ('extends = "../base.toml"\nmethods."b[sigma=3.0]".batch = 1', "is in no sweep"),
    ],
)
def test_bad_links_are_refused(heir, text, words):
    (heir.parents[1] / "loop.toml").write_text('extends = "other/heir.toml"')
    heir.write_text(text)
    with pytest.raises(harness.BadInput, match=words):
        plan(heir)


def test_options_change_the_budget_and_leave_methods_out(heir):
    made = plan("base.toml", without=["b[sigma=1.0]"], population=9, generations=2)
    shared = made.experiments[0]
    assert list(methods(made)["shared"]) == ["a", "b[sigma=2.0]"] and not shared.claims
    assert (shared.population, shared.generations) == (9, 2)
    assert list(methods(plan("base.toml", without=["b"]))["shared"]) == ["a"]
    with pytest.raises(harness.BadInput, match="--without: unknown method 'aa'; did you mean 'a'"):
        plan("base.toml", without=["aa"])


def test_a_dict_runs_and_a_newcomer_meets_every_other_method(lab):
    exec((lab.folder / "toys.py").read_text(), toys := {"__name__": "__main__"})
    climbers = {"plugin": toys["Climber"], "sweep": {"sigma": np.array([0.001, 0.002])}}
    table = {"task": {"plugin": toys["Ones"]}, "methods": {"slow": climbers}}
    suite = {"population": 10, "generations": 10, "seeds": 6, "experiments": {"e": table}}
    claims = harness.run(suite, add="Climber:sigma=0.3", workers=1, figures=False).claims
    assert claims["than"].tolist() == ["slow[sigma=0.001]", "slow[sigma=0.002]"]
    assert (claims["verdict"] == "supported").all() and not claims["declared"].any()
    assert claims["p_holm"].min() == pytest.approx(2 * claims["p"].min())
    assert len(harness.report(suite, quiet=True, figures=False).runs) == 18
