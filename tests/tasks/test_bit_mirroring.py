import tracemalloc

import numpy as np
import pytest

import harness


def mirroring(**params):
    return harness.make_task("bit-mirroring", **params)


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.parametrize(
    ("mapping", "partners"),
    [
        ("identity", [0, 1, 2, 3, 4, 5, 6, 7, 8]),
        ("mirror", [2, 1, 0, 5, 4, 3, 8, 7, 6]),
        ("shift", [2, 0, 1, 5, 3, 4, 8, 6, 7]),
        ("rotate", [6, 3, 0, 7, 4, 1, 8, 5, 2]),
    ],
)
def test_the_right_links_make_no_error(mapping, partners):
    task, matrix = mirroring(size=3, mapping=mapping), np.zeros((9, 9))
    matrix[partners, range(9)] = 0.01
    assert task.test(matrix.reshape(1, -1), rng())["error"] == 0


def test_rows_are_shuffled_each_in_its_own_way_by_seed():
    first, other = (mirroring(mapping="rows", seed=seed).partners.reshape(7, 7) for seed in (0, 1))
    assert np.array_equal(np.sort(first).ravel(), range(49))
    assert len({tuple(row % 7) for row in first}) > 1
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("regularity", [0, 0.3, 0.8, 1])
def test_regularity_is_the_share_that_keeps_its_partner(regularity):
    regular = mirroring(size=15, mapping="mirror")
    task = mirroring(size=15, mapping="mirror", regularity=regularity)
    assert sorted(task.partners) == list(range(225))
    assert (task.partners == regular.partners).mean() == pytest.approx(regularity, abs=0.02)
    networks = np.stack([task.target, np.zeros(task.substrate.size), regular.target])
    lines = task.reference_lines
    expected = [lines["perfect"], lines["chance"], (1 - regularity) / 2]
    assert task.test(networks, rng())["error"] == pytest.approx(expected, abs=0.012)


def test_a_batch_shares_ten_fresh_images_and_each_bit_counts_a_tenth_more():
    task, stream = mirroring(), rng()
    weights = rng(1).uniform(-3, 3, (6, task.substrate.size))
    images = task.images(10, rng())
    wrong = [((images @ row.reshape(49, 49) > 0) != images).sum() for row in weights]
    first, second = task.evaluate(weights, stream), task.evaluate(weights, stream)
    assert first["error"] * 490 == pytest.approx(wrong)
    assert first["fitness"] == pytest.approx(1.1 ** (245 - np.array(wrong)))
    assert first["error"].tolist() != second["error"].tolist()


def test_a_million_weights_are_not_copied_and_fitness_stays_finite():
    task = mirroring(size=31)
    batch = np.broadcast_to(task.target, (100, 923_521))
    tracemalloc.start()
    fitness = task.evaluate(batch, rng())["fitness"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < batch.nbytes / 40
    assert fitness == pytest.approx(1.1**245)


@pytest.mark.parametrize(
    "params", [{"size": 1}, {"size": 64}, {"regularity": 1.1}, {"mapping": "x"}]
)
def test_parameters_out_of_range_are_refused(params):
    with pytest.raises(harness.BadInput, match=next(iter(params))):
        mirroring(**params)


def test_it_passes_the_checks():
    harness.check("bit-mirroring", mapping="rows", regularity=0.5)
