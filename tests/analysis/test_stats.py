import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from harness.analysis.stats import band, holm, tails


@pytest.mark.parametrize("seeds", [2, 5, 30])
def test_intervals_and_tests_match_scipy(seeds):
    values = np.random.default_rng(seeds).normal(0.4, 1, seeds)
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert band(values) == pytest.approx((values.mean(), *interval))
    sides = [stats.ttest_1samp(values, 0, alternative=side).pvalue for side in ("greater", "less")]
    assert tails(values) == pytest.approx(sides)


def test_curves_use_the_runs_that_each_generation_has():
    curves = np.array([[1, 1, 5, np.nan], [2, 3, np.nan, np.nan], [3, -np.inf, np.inf, np.nan]])
    mean, low, high = band(curves)
    np.testing.assert_allclose(mean, [2, 2, 5, np.nan])
    np.testing.assert_allclose(high - mean, [2.48414, 12.7062, np.nan, np.nan], rtol=1e-5)
    np.testing.assert_allclose(mean - low, high - mean)


@pytest.mark.parametrize("scale", [1e-300, 1e300, 4e307])
def test_extreme_values_neither_overflow_nor_vanish(scale):
    values = np.array([1.0, 2.0, 3.0, 2.5, 3.5])
    np.testing.assert_allclose(np.array(band(values * scale)) / scale, band(values))


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert len(holm([])) == 0


def test_simulated_error_rates_are_near_their_nominal_levels():
    simulation = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "error_rates.py")
    rng, normal = np.random.default_rng(0), simulation["SCORES"]["normal"]
    rates = pd.DataFrame([simulation["trial"](normal, 10, rng) for _ in range(300)]).mean()
    assert rates.filter(like="Covers").between(0.91, 0.99).tolist() == [True] * 3
    assert rates.filter(like="alse").between(0.001, 0.09).tolist() == [True] * 4
