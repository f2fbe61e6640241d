import numpy as np
import pytest
from analysis.synthetic import FAILS, PENDING, experiment, results
from scipy import stats

from harness.analysis.study import Study

BASE = np.random.default_rng(0).uniform(5, 15, 10)
WOBBLE = np.array([1, -1] * 5)


def summary(scores, **keys):
    return Study(results(experiment(scores, **keys))).summary.set_index("method")


@pytest.mark.parametrize("sign", [1, -1])
def test_the_best_those_close_to_it_and_the_rest(sign):
    scores = {"far": BASE + 1, "near": BASE + 0.1 + WOBBLE, "top": BASE, "fit": 0 * BASE}
    scores = {label: sign * values for label, values in scores.items()} | {"late": [PENDING] * 10}
    table = summary(scores, minimize=sign == 1, methods={"fit": {"uses_target": True}})
    assert list(table["standing"]) == ["worse", "not shown worse", "best", "", ""]
    assert list(table["place"].dropna()) == [3, 2, 1]


def test_few_seeds_show_nobody_to_be_worse():
    assert list(summary({"a": [1] * 4, "b": [9] * 4})["standing"]) == ["best", "not shown worse"]


def test_a_method_that_mostly_fails_does_not_lead_on_the_rest():
    table = summary({"flaky": [0] + [FAILS] * 9, "steady": BASE, "dead": [FAILS] * 10})
    assert list(table["place"]) == [2, 1, 3]
    assert list(table["standing"]) == ["worse", "best", "worse"]


def test_one_of_the_truly_best_is_seldom_called_worse():
    rng = np.random.default_rng(0)
    scores = {f"m{index}": rng.normal(size=(300, 8)) for index in range(6)}
    table = summary(scores, sweep=[{"k": k} for k in range(300)])
    assert 0 < (table["standing"] == "worse").mean() <= 0.025


def crossed(*cells):
    methods = {
        f"{plugin}[optimizer={name}]{more}": {
            "plugin": plugin,
            "params": {"size": more, "optimizer": {"plugin": name, "rate": 1}},
            "swept": {"optimizer": name},
        }
        for plugin, name, more in cells
    }
    return summary({label: [[1], [2]] for label in methods}, methods=methods, sweep=SWEEP)


SWEEP = [{"noise": 0.1}, {"noise": 0.5}]
SQUARE = [(plugin, name, 1) for plugin in ("dct", "direct") for name in ("ga", "snes")]


def test_swept_parameters_are_columns():
    table = crossed(*SQUARE[:2])
    assert list(table.filter(like=".")) == ["encoding.optimizer", "task.noise"]
    assert table.filter(like=".").to_numpy().tolist()[1:3] == [["ga", 0.5], ["snes", 0.1]]
    assert "optimizer" not in table


def test_no_two_methods_share_a_cell_of_the_grid():
    table = crossed(*SQUARE, ("dct", "ga", 2), ("dct", "snes", 2))
    grid = table[table["task.noise"] == 0.1].pivot(index="encoding", columns="optimizer")["mean"]
    assert list(grid.index) == ["dct[size=1]", "dct[size=2]", "direct"]
    assert list(grid) == ["ga", "snes"]


def test_the_median_and_the_chance_of_beating_another():
    own, other = np.random.default_rng(1).integers(0, 6, (2, 9))
    study = Study(results(experiment({"a": own, "b": other}, minimize=False)))
    assert list(study.summary["median"]) == [np.median(own), np.median(other)]
    chance = stats.mannwhitneyu(own, other).statistic / 81
    assert list(study.chances["chance"]) == pytest.approx([chance, 1 - chance])


def test_a_failed_run_beats_none():
    study = Study(results(experiment({"a": [1, FAILS, FAILS, FAILS], "b": [2, 2, 2, PENDING]})))
    assert list(study.chances["chance"]) == [0.25, 0.75]
