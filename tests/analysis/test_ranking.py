import numpy as np
from analysis.synthetic import FAILS, PENDING, experiment, results

from harness.analysis.ranking import ranking_table
from harness.analysis.samples import gather


def ranked(*experiments):
    return ranking_table(gather(results(*experiments))).set_index("method")


def test_a_family_is_ranked_across_scales_and_directions():
    swap = np.array([0.1, -0.1] * 5)
    errors = {"c": 2 + swap, "a": [1] * 10, "b": 2 - swap, "fit": [0] * 10}
    speeds = {"a": [9e9] * 10, "b": 5 + swap, "c": 5 - swap, "new": [1] * 10}
    table = ranked(
        experiment(errors, "x", family="f", methods={"fit": {"uses_target": True}}),
        experiment(speeds, "y", family="f", minimize=False),
        experiment({"a": [9] * 10, "b": [0] * 10}, "unrelated"),
    )
    assert list(table.index) == ["a", "c", "b", "new"]
    columns = ["place", "best_place", "worst_place", "mean_rank", "wins", "parameters"]
    assert table.loc["a", columns].tolist() == [1, 1, 1, 1.0, 2, 24.5]
    assert table.loc["b", columns].tolist() == [2, 2, 3, 2.5, 0, 24.5]
    assert table.loc["b", "low"] < 2.5 < table.loc["b", "high"]
    assert "not ranked" in table.loc["new", "note"]


def test_a_failed_run_ranks_last_and_an_unfinished_seed_is_left_out():
    table = ranked(experiment({"a": [1, FAILS, 1, 1], "b": [2, 2, 2, PENDING]}, family="f"))
    assert table.loc["a", ["seeds", "mean_rank"]].tolist() == [3, 4 / 3]


def test_few_seeds_leave_every_place_open():
    table = ranked(experiment({"a": [1] * 4, "b": [2] * 4}, family="f"))
    assert table[["best_place", "worst_place"]].to_numpy().tolist() == [[1, 2], [1, 2]]
    assert table[["low", "high"]].isna().all(axis=None)


def test_a_method_that_mostly_fails_wins_nothing():
    table = ranked(experiment({"a": [1, 1] + [FAILS] * 8, "b": [2] * 10}, family="f"))
    assert table["wins"].to_dict() == {"b": 1, "a": 0}
