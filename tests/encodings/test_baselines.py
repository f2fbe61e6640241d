import json
import pickle

import numpy as np
import pytest
from harness_plugins.encodings.dct import Dct, lowest_frequencies
from harness_plugins.encodings.direct import Direct
from harness_plugins.encodings.random_search import RandomSearch

import harness


def square(size):
    nodes = harness.grid(size, size)
    return harness.Substrate([harness.Block("main", nodes, nodes)], deltas=True)


def start(cls, substrate, population=20):
    return cls(cls.Params(), harness.Setup(substrate, population, 10, np.random.default_rng(1000)))


@pytest.mark.parametrize("cls", [RandomSearch, Direct, Dct])
def test_genomes_develop_to_the_asked_bits(cls, tmp_path):
    bias = harness.Block("bias", [[0, 0]], harness.grid(3, 3))
    main = harness.Block("main", harness.grid(3, 5), harness.grid(3, 3))
    substrate = harness.Substrate([bias, main], max_weight=1)
    encoding = start(cls, substrate)
    for index, row in enumerate(encoding.ask()):
        genome = json.loads(json.dumps(encoding.export(index)))
        assert np.array_equal(cls.develop(cls.Params(), genome, substrate), row)
        assert np.abs(row).max() <= 1
    cls.draw(genome, tmp_path)
    assert (tmp_path / "genome.png").stat().st_size


@pytest.mark.parametrize("cls", [RandomSearch, Direct])
def test_a_list_of_weights_fits_one_size_only(cls):
    encoding = start(cls, square(2))
    encoding.ask()
    with pytest.raises(harness.Unsupported, match="81"):
        cls.develop(cls.Params(), encoding.export(0), square(3))


def test_random_search_fills_the_range_and_recommends_its_best():
    encoding, seen = start(RandomSearch, square(3)), []
    for _ in range(5):
        seen.extend(weights := encoding.ask())
        encoding.tell(weights.sum(axis=1))
    assert np.min(seen) < -2.99 < 2.99 < np.max(seen)
    assert np.array_equal(encoding.recommend(), max(seen, key=np.sum))


def test_direct_reaches_weights_at_the_bounds():
    target, encoding = np.linspace(-3, 3, 16), start(Direct, square(2))
    errors = []
    for _ in range(150):
        errors.append(((encoding.ask() - target) ** 2).sum(axis=1))
        encoding.tell(-errors[-1])
    assert np.concatenate(errors).min() < 1e-3


@pytest.mark.parametrize("limit", [3.0, 0.7])
def test_direct_reflects_genes_at_the_bounds(limit):
    substrate = harness.Substrate(square(9).blocks, max_weight=limit)
    genes = np.random.default_rng(0).normal(0, 10, substrate.size).astype(np.float32)
    reflected = limit - np.abs((genes + limit) % (4 * limit) - 2 * limit)
    weights = Direct.develop(Direct.Params(), {"format": 1, "vector": genes.tolist()}, substrate)
    assert np.array_equal(weights, np.where(np.abs(genes) > limit, reflected, genes))


def test_direct_keeps_a_small_state_on_a_large_substrate():
    encoding = start(Direct, square(11), population=100)
    encoding.tell(encoding.ask().sum(axis=1))
    assert len(pickle.dumps(encoding)) < 4e6


def test_frequencies_rise_and_never_repeat():
    frequencies = lowest_frequencies(4, 70)
    assert len(np.unique(frequencies, axis=0)) == 70
    assert frequencies.sum(axis=1).tolist() == [0] + [1] * 4 + [2] * 10 + [3] * 20 + [4] * 35


def test_a_coefficient_is_a_cosine_of_the_coordinates_at_any_resolution():
    params, genome = Dct.Params(coefficients=2), {"format": 1, "vector": [0, 1]}
    for substrate in square(3), square(7):
        expected = np.cos(np.pi * (substrate.features()[:, 0] + 1) / 2)
        assert Dct.develop(params, genome, substrate) == pytest.approx(expected, abs=1e-6)
