import numpy as np
import pytest
from analysis.synthetic import FAILS, claim, experiment, results

from harness.analysis.diagnostics import diagnostics_table
from harness.analysis.samples import gather
from harness.suite.claims import Complexity

BASE = np.random.default_rng(0).uniform(9, 11, 10)
WOBBLE = np.random.default_rng(1).normal(0, 0.02, 10)


def diagnosed(scores, **keys):
    return diagnostics_table(gather(results(experiment(scores, **keys))))


def complexity(seeds=10, **keys):
    excess = {"cousin": -5, "kin": -5, "unlike": -5, "free": 0, "three": 0, "zero": 5, "one": 1}
    methods = {
        label: {"plugin": "neat-limited", "params": {"rate": 1, "max_hidden": limit}}
        for label, limit in {"zero": 0, "one": 1, "three": 3}.items()
    }
    methods["free"] = {"plugin": "neat", "params": {"rate": 1, "max_hidden": None}}
    methods["cousin"] = {"plugin": "product-neat", "params": {"rate": 1, "max_hidden": None}}
    methods["unlike"] = {"plugin": "neat", "params": {"rate": 2}}
    methods["kin"] = {"plugin": "neat-limited-too", "params": {"rate": 1, "max_hidden": 0}}
    keys["complexity"] = Complexity(parameter="max_hidden", plugins=["neat", "neat-limited"])
    scores = {label: (BASE + more * (1 + WOBBLE))[:seeds] for label, more in excess.items()}
    (row,) = diagnosed(scores, methods=methods, **keys).itertuples()
    return row


def test_complexity_is_the_least_limit_that_is_no_worse():
    row = complexity()
    assert (row.diagnostic, row.method, row.value) == ("complexity", "free", 1)


def test_complexity_takes_its_terms_from_a_claim():
    assert complexity(claims=[claim("zero", "no-worse", "free", margin=0.3)]).value == 3
    costly = claim("zero", "no-worse", "free", margin=0.3, min_budget={"population": 99})
    assert complexity(claims=[costly]).result == "inconclusive"


def test_complexity_needs_five_seeds():
    assert complexity(seeds=4).result == "inconclusive"


@pytest.mark.parametrize(
    ("shares", "result"),
    [
        ([0.9, 0.5, 0.9], "splits = 4"),
        ([0.9, 0.9, 0.5], "splits = 2"),
        ([0.9, 0.8, 0.9], "splits = 4 or lower"),
        ([0.5, 0.5, 0.5], "none up to splits = 8"),
        ([0.8, 0.5, 0.5], "none shown up to splits = 8"),
    ],
)
def test_the_breaking_point_is_the_first_inexact_level_above_four_fifths(shares, result):
    noise = WOBBLE - WOBBLE.mean()
    scores = {
        "a": [BASE, *(share * BASE + noise for share in shares)],
        "fit": [0 * BASE] + [BASE] * 3,
    }
    sweep = [{"splits": splits} for splits in (0, 8, 2, 4)]
    table = diagnosed(scores, sweep=sweep, methods={"fit": {"uses_target": True}})
    assert list(zip(table["method"], table["result"], strict=True)) == [("a", result)]


def test_no_diagnostic_without_the_methods_for_it():
    assert diagnosed({"a": [BASE] * 2, "b": [BASE] * 2}, sweep=[{"k": 1}, {"k": 2}]).empty


@pytest.mark.parametrize(("plugin", "pairs"), [("rbf-neat", 0), ("wavelet-neat", 1)])
def test_complexity_pairs_a_plugin_with_itself_and_never_by_a_like_name(plugin, pairs):
    methods = {
        "free": {"plugin": "wavelet-neat", "params": {"cap": None}},
        "capped": {"plugin": plugin, "params": {"cap": 0}},
    }
    scores = {"free": BASE, "capped": BASE + WOBBLE}
    assert len(diagnosed(scores, methods=methods, complexity=Complexity(parameter="cap"))) == pairs
    assert diagnosed(scores, methods=methods).empty


def breaking_point(second, **keys):
    scores = {"a": [0.5 * BASE, second], "fit": [BASE, BASE]}
    sweep, methods = [{"k": 1}, {"k": 2}], {"fit": {"uses_target": True}}
    return diagnosed(scores, sweep=sweep, methods=methods, **keys)["result"].item()


def test_a_method_breaks_where_it_fails():
    assert breaking_point([0.5 * BASE[0]] + [FAILS] * 9) == "k = 2"


def test_no_breaking_point_at_a_budget_that_the_claims_refuse():
    costly = claim("a", "better", "fit", min_budget={"population": 99})
    assert breaking_point(BASE) == "k = 2"
    assert breaking_point(BASE, claims=[costly]) == "inconclusive"
