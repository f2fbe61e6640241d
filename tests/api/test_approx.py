import numpy as np
import pytest

import harness
from harness import approx


@harness.kernel
def apply_all(x):
    out = np.empty((4, len(x)), np.float32)
    for i in range(len(x)):
        out[0, i] = approx.sin_turns(x[i])
        out[1, i] = approx.sin(x[i])
        out[2, i] = approx.exp(x[i])
        out[3, i] = approx.tanh(x[i])
    return out


@pytest.fixture(scope="module")
def x():
    sizes = np.concatenate([np.linspace(0, 100, 400_001), np.geomspace(1e-30, 3e38, 400_000)])
    return np.concatenate([sizes, -sizes]).astype(np.float32).astype(float)


def values(x, row):
    return apply_all(np.asarray(x, np.float32))[row].astype(float)


def test_sin_turns(x):
    assert np.abs(values(x, 0) - np.sin(2 * np.pi * (x % 1))).max() < 1e-6


def test_sin(x):
    bound = np.where(np.abs(x) <= 1e4, 2e-6, 1e-7 * np.abs(x))
    assert (np.abs(values(x, 1) - np.sin(x)) <= bound).all()
    assert np.abs(values(x, 1)).max() <= 1 + 1e-6


def test_exp(x):
    inside = x[(x >= -60) & (x <= 88)]
    assert np.abs(values(inside, 2) / np.exp(inside) - 1).max() < 4e-7
    assert not values(x[x < -60], 2).any()
    assert values(x[x > 88], 2) == pytest.approx(np.exp(88), rel=4e-7)


def test_tanh(x):
    assert np.abs(values(x, 3) - np.tanh(x)).max() < 3e-7
    assert np.array_equal(values(-x, 3), -values(x, 3))
    assert np.abs(values(x, 3)).max() == 1


def test_nan_stays_nan():
    assert np.isnan(apply_all(np.full(40, np.nan, np.float32))).all()


def test_expression():
    raw = np.array([-9, -1.65, -0.3, 0, 0.29, 1.65, 3, np.inf], np.float32)
    assert harness.express(raw) == pytest.approx([-3, -1.5, 0, 0, 0, 1.5, 3, 3], abs=1e-6)
    assert harness.express(raw).dtype == np.float32
