import numpy as np
import pytest
from analysis.synthetic import FAILS, PENDING, claim, experiment, results
from scipy import stats

from harness.analysis.evidence import claim_tables
from harness.analysis.samples import gather
from harness.analysis.study import Study

YES, NO, OPEN = "supported", "contradicted", "inconclusive"
INSTANCES = np.array([10.0, 14, 9, 20, 12, 17, 11, 15, 18, 13])
WOBBLE = np.array([1, -1, 2, -2, 0, 1, -1, 0, 2, -2]) / 100
LEVELS = [{"noise": level} for level in (0.0, 0.5, 1.0)]


def judged(scores, *claims, extra=lambda score: {}, **keys):
    found = results(experiment(scores, claims=list(claims), **keys), extra=extra)
    return claim_tables(gather(found))[0]


def verdict(scores, stated, **keys):
    return judged(scores, stated, **keys)["verdict"].item()


@pytest.mark.parametrize("scale", [1.0, 1e300, 1e-300])
@pytest.mark.parametrize("minimize", [True, False])
@pytest.mark.parametrize(
    ("relation", "verdicts"),
    [
        ("better", [NO, NO, NO, OPEN, YES]),
        ("worse", [YES, OPEN, NO, NO, NO]),
        ("no-worse", [NO, OPEN, YES, YES, YES]),
        ("not-better", [YES, YES, YES, OPEN, NO]),
        ("equivalent", [NO, OPEN, YES, OPEN, NO]),
    ],
)
def test_each_relation_in_each_region(relation, verdicts, minimize, scale):
    """The gains are far smaller than the instances' spread, so only a paired test sees them."""
    gains = np.array([-0.6, -0.3, 0.0, 0.3, 0.6])
    own = INSTANCES + WOBBLE + gains[:, None] * (-1 if minimize else 1)
    claims = [claim("a", relation, "b", margin=0.3 * scale, at={"k": k}) for k in range(5)]
    scores = {"a": own * scale, "b": np.tile(INSTANCES, (5, 1)) * scale}
    table = judged(scores, *claims, minimize=minimize, sweep=[{"k": k} for k in range(5)])
    assert list(table["verdict"]) == verdicts


def test_the_figures_are_those_of_a_paired_t_test():
    own = INSTANCES - np.random.default_rng(0).normal(1, 1, 10)
    row = judged({"a": own, "b": INSTANCES}, claim("a", "better", "b")).iloc[0]
    test, differences = stats.ttest_rel(own, INSTANCES), own - INSTANCES
    assert (row.p, row.low, row.high) == pytest.approx((test.pvalue, *test.confidence_interval()))
    assert row.effect_size == pytest.approx(differences.mean() / differences.std(ddof=1))


def test_no_significant_difference_is_not_no_worse():
    scores = {"a": INSTANCES + 300 * WOBBLE, "b": INSTANCES}
    assert verdict(scores, claim("a", "no-worse", "b", margin=0.3)) == OPEN


def test_holm_counts_every_declared_claim():
    scores = {"a": INSTANCES - 0.013 + WOBBLE, "b": INSTANCES}
    marginal = claim("a", "better", "b")
    unjudged = claim("a", "better", "b", min_budget={"generations": 99})
    assert verdict(scores, marginal) == YES
    table = judged(scores, marginal, unjudged, unjudged)
    assert list(table["verdict"]) == [OPEN] * 3
    assert table["p_holm"][0] == pytest.approx(3 * table["p"][0])


@pytest.mark.parametrize(
    ("own", "keys", "reason"),
    [
        ([*WOBBLE[:3], FAILS, *[PENDING] * 6], {}, "5 seeds and has 4"),
        (WOBBLE, {"min_budget": {"seeds": 11}}, "11 seeds and has 10"),
        (WOBBLE, {"min_budget": {"population": 11}}, "10 x 8 is below the 11 x 1"),
        (WOBBLE, {"min_budget": {"generations": 9}}, "10 x 8 is below the 1 x 9"),
    ],
)
def test_too_little_gives_no_verdict_but_still_the_figures(own, keys, reason):
    row = judged({"a": own, "b": INSTANCES}, claim("a", "better", "b", **keys)).iloc[0]
    assert row.verdict == OPEN and reason in row.evidence
    assert row.low < row.difference < row.high < 0


def test_differences_that_never_vary():
    scores = {"a": INSTANCES / 7, "same": INSTANCES / 7, "more": INSTANCES / 7 + 0.3}
    claims = [
        claim("a", "better", "more"),
        claim("a", "better", "same"),
        claim("a", "no-worse", "same"),
        claim("a", "better", "more", margin=0.3),
        claim("a", "equivalent", "more", margin=0.3),
    ]
    table = judged(scores, *claims)
    assert list(table["verdict"]) == [YES, NO, YES, NO, YES]
    assert "the same on every seed" in table["evidence"][0]


@pytest.mark.parametrize(("share", "expected"), [(0.7, YES), (0.9, NO)])
def test_a_percentage_is_of_the_other_sides_size(share, expected):
    stated = claim("a", "better", "b", margin="20%")
    assert verdict({"a": share * INSTANCES + WOBBLE, "b": INSTANCES}, stated) == expected
    rewards = {"a": -share * INSTANCES + WOBBLE, "b": -INSTANCES}
    assert verdict(rewards, stated, minimize=False) == expected


@pytest.mark.parametrize(("nodes", "expected"), [(5, NO), (6, YES), (21, YES), (23, NO)])
def test_within_a_factor(nodes, expected):
    stated = claim("a", "equivalent", 11, margin="2x", metric="genome/hidden_nodes")
    found = verdict({"a": WOBBLE}, stated, extra=lambda s: {"genome/hidden_nodes": nodes + s})
    assert found == expected


def test_above_and_below_ignore_the_scores_direction():
    claims = [claim("a", "above", 0.8), claim("a", "below", 0.8), claim("a", "better", "centre")]
    table = judged({"a": 0.9 + WOBBLE}, *claims, lines={"centre": 3.0})
    assert list(table["verdict"]) == [YES, NO, YES]


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (0.5 * INSTANCES, YES),
        (INSTANCES, NO),
        (0.8 * INSTANCES + WOBBLE, OPEN),
        ([PENDING] * 10, OPEN),
        ([FAILS] * 10, NO),
    ],
)
def test_a_range_needs_every_point_but_the_exact_ones(last, expected):
    scores = {"a": [1 + WOBBLE, 0.5 * INSTANCES, last], "fit": [WOBBLE**20, INSTANCES, INSTANCES]}
    stated = claim("a", "better", "fit", margin="20%")
    row = judged(scores, stated, sweep=LEVELS, methods={"fit": {"uses_target": True}}).iloc[0]
    assert row.verdict == expected
    assert "Left out as exact: noise=0.0" in row.evidence


def test_an_absent_point_or_metric_is_named():
    claims = [
        claim("a", "below", 9, at={"noise": [0.5, 0.7]}),
        claim("a", "below", 9, metric="test/eror"),
    ]
    table = judged({"a": [WOBBLE] * 3}, *claims, sweep=LEVELS)
    assert list(table["verdict"]) == [OPEN, OPEN]
    assert "noise = 0.7" in table["evidence"][0]
    assert "did you mean 'test/error'" in table["evidence"][1]


def test_the_unbiased_verdict_stands_beside_a_flattering_one():
    stated = claim("a", "better", 0.5, metric="train/error")
    row = judged({"a": 1 + WOBBLE}, stated, extra=lambda s: {"train/error": s - 1}).iloc[0]
    assert (row.verdict, row.unbiased_verdict) == (YES, NO)


@pytest.mark.parametrize(("metric", "level"), [("cpu_seconds", 0.5), ("evaluations", 80)])
def test_a_cost_is_better_when_lower_whatever_the_score(metric, level):
    claims = [claim("a", "better", level * share, metric=metric) for share in (2, 0.5)]
    assert list(judged({"a": INSTANCES}, *claims, minimize=False)["verdict"]) == [YES, NO]


RANDOM = np.random.default_rng(0).normal(100, 5, 30)


def flaky(failures, failure=FAILS):
    return [failure] * failures + list(RANDOM[failures:] / 10)


@pytest.mark.parametrize("failure", [FAILS, np.nan, np.inf])
@pytest.mark.parametrize(("failures", "expected"), [(1, YES), (14, OPEN), (21, NO), (28, NO)])
def test_failed_seeds_count_against_a_method_however_the_claim_is_put(failures, expected, failure):
    scores = {"a": flaky(failures, failure), "random": RANDOM}
    for stated in (
        claim("a", "better", "random"),
        claim("random", "worse", "a"),
        claim("a", "no-worse", "random", margin="5%"),
        claim("a", "below", 100),
        claim("a", "better", "chance"),
    ):
        row = judged(scores, stated, lines={"chance": 100}).iloc[0]
        assert row.verdict == expected
        assert f"It counts {failures} failed run" in row.evidence and "lacks" not in row.evidence


def test_failing_is_no_way_to_be_cheap_or_equivalent():
    cheap = claim("a", "better", 9, metric="cpu_seconds")
    alike = claim("a", "equivalent", "b", margin=1)
    table = judged({"a": flaky(25), "b": RANDOM / 10}, cheap, alike)
    assert list(table["verdict"]) == [NO, NO]


@pytest.mark.parametrize("relation", ["above", "below"])
def test_failures_settle_nothing_about_a_metric_with_no_good_side(relation):
    stated = claim("a", relation, 1, metric="genome/parameters")
    assert verdict({"a": flaky(21)}, stated) == OPEN


def test_a_rival_that_never_finishes_gives_no_verdict():
    assert verdict({"a": RANDOM, "b": flaky(30)}, claim("a", "better", "b")) == OPEN


def test_each_seed_meets_its_own_reference_line():
    """The plan has the first seed's line, by which every other seed would look good."""
    scores = {"a": [30, *INSTANCES[1:]]}
    made = experiment(scores, claims=[claim("a", "better", "floor")], lines={"floor": 29})
    assert Study(results(made)).claims["verdict"].item() == YES
    study = Study(results(made, extra=lambda score: {"reference/floor": score - 1}))
    assert study.claims[["verdict", "difference"]].to_numpy().tolist() == [[NO, 1]]
    assert "reference/floor" in study.runs and "reference/floor" not in study.summary


@pytest.mark.parametrize("seeds", [1, 3, 10])
@pytest.mark.parametrize(("margin", "worst"), [(0, "noise=1.0"), ("10%", "noise=0.5")])
def test_the_least_favourable_point_is_the_worst_and_few_seeds_have_no_p(seeds, margin, worst):
    other = np.outer([1, 1, 100], np.ones(seeds))
    scores = {"a": other * [[0.5], [2], [1.5]], "b": other}
    made = experiment(scores, claims=[claim("a", "better", "b", margin=margin)], sweep=LEVELS)
    study = Study(results(made))
    assert study.claims["point"].item() == worst
    assert study.evidence[["p_true", "p_false"]].isna().all(axis=None) == (seeds < 5)


@pytest.mark.parametrize(
    ("least", "small", "verdicts"),
    [(9, 8, ["inconclusive", "supported"]), (8, 7, ["supported"]), (10, 9, ["inconclusive"])],
)
def test_a_claim_is_judged_beside_itself_at_its_small_budget(least, small, verdicts):
    budgets = {"min_budget": {"generations": least}, "small_budget": {"generations": small}}
    stated = claim("a", "better", "b", metric="train/error", **budgets)
    scores = {"a": [1, 2, 1, 2, 1, 2], "b": [5, 5, 6, 6, 7, 7]}
    claims, _ = claim_tables(gather(results(experiment(scores, claims=[stated]))))
    assert claims["verdict"].tolist() == claims["unbiased_verdict"].tolist() == verdicts
    texts = [stated.text, f"At only 10 × 8: {stated.text}"]
    assert claims["claim"].tolist() == texts[: len(verdicts)]
