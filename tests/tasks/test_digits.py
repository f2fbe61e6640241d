import random
import sys

import numpy as np
import pytest
from harness_plugins.tasks.digits import data
from scipy.special import log_softmax

import harness


def digits(**params):
    return harness.make_task("digits", **params)


def global_states():
    return random.getstate(), repr(np.random.get_state()[1].tolist())  # noqa: NPY002


def test_the_sequences_are_the_package_s_own_and_leave_no_trace():
    from mnist1d.data import make_dataset

    data.samples.cache_clear()
    before, task = global_states(), digits()
    train, test = task.training, task.testing
    assert global_states() == before
    theirs = make_dataset()
    assert train.sequences.shape == (4000, 40) and test.sequences.shape == (1000, 40)
    for ours, key in zip((*train, *test), ("x", "y", "x_test", "y_test"), strict=True):
        assert np.array_equal(ours, theirs[key].astype(ours.dtype))


def test_shuffling_reorders_the_positions_of_all_sequences_alike():
    plain, shuffled = (
        np.concatenate([s.sequences for s in data.samples(n)]).T for n in (False, True)
    )
    order = [np.abs(plain - position).max(axis=1).argmin() for position in shuffled]
    assert sorted(order) == list(range(40)) != order
    assert np.allclose(plain[order], shuffled, atol=1e-6)
    assert (
        digits(shuffled=True).reference_lines["convolution"]
        < digits().reference_lines["convolution"]
    )


def test_scores_are_those_of_a_plain_pooled_network():
    task, (sequences, labels) = digits(), data.samples(False)[1]
    assert task.substrate.size == 13_210
    weights = np.random.default_rng(0).normal(0, 0.3, task.substrate.size)
    inner, inner_bias, outer, outer_bias = task.substrate.split(weights).values()
    hidden = np.maximum(sequences @ inner + inner_bias, 0).reshape(1000, 40, 8)
    logits = hidden.max(axis=1) @ outer + outer_bias
    loss = -log_softmax(logits, axis=1)[range(1000), labels].mean()
    metrics = task.test(weights[None], np.random.default_rng(0))
    assert metrics["accuracy"] == (logits.argmax(axis=1) == labels).mean()
    assert metrics["cross_entropy"] == pytest.approx(loss)


def test_a_batch_shares_its_fresh_samples():
    task, rng = digits(), np.random.default_rng(0)
    twins = np.tile(rng.normal(0, 0.3, task.substrate.size), (2, 1))
    first, second = (task.evaluate(twins, rng)["cross_entropy"] for _ in range(2))
    assert first[0] == first[1] != second[0]


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mnist1d", None)
    with pytest.raises(harness.BadInput, match=r"extra .digits.: pip install mnist1d"):
        digits()


@pytest.mark.parametrize("params", [{"features": 0}, {"features": 641}, {"shuffled": "yes"}])
def test_parameters_out_of_range_are_refused(params):
    with pytest.raises(harness.BadInput, match=next(iter(params))):
        digits(**params)


def test_it_passes_the_checks():
    harness.check("digits", features=3)
