"""Each decoder gives what its formula says."""

import json

import numpy as np
import pytest
from harness_plugins.encodings.cppn import Cppn
from harness_plugins.encodings.direct import Direct
from harness_plugins.encodings.gene import Gene
from harness_plugins.encodings.low_rank import LowRank
from harness_plugins.encodings.random_projection import RandomProjection

import harness

LAYERED = harness.Network(
    [
        harness.Layer("in", harness.grid(6, 5)),
        harness.Layer("middle", harness.grid(4, 5), "tanh", bias=True),
        harness.Layer("out", harness.grid(1, 2), bias=True),
    ],
    deltas=True,
    max_weight=2,
).substrate


def start(cls, substrate=LAYERED, seed=1000, **params):
    setup = harness.Setup(substrate, 10, 10, np.random.default_rng(seed))
    return cls(cls.Params(**params), setup)


def sample(cls, substrate=LAYERED, **params):
    encoding = start(cls, substrate, **params)
    weights = encoding.ask()[3]
    return np.array(encoding.export(3)["vector"]), substrate.split(weights)


@pytest.mark.parametrize("cls", [Cppn, Gene, LowRank, RandomProjection])
def test_genomes_develop_to_the_asked_bits(cls):
    encoding = start(cls)
    for index, row in enumerate(encoding.ask()):
        genome = json.loads(json.dumps(encoding.export(index)))
        assert np.array_equal(cls.develop(cls.Params(), genome, LAYERED), row)
        assert 0 < np.abs(row).max() <= 2


@pytest.mark.parametrize("cls", [Direct, Gene, LowRank, RandomProjection, Cppn])
def test_only_the_cppn_depends_on_coordinates(cls):
    scrambled = LAYERED.scrambled(np.random.default_rng(0))
    assert np.array_equal(start(cls).ask(), start(cls, scrambled).ask()) == (cls is not Cppn)


@pytest.mark.parametrize(("hidden", "layers"), [(1, 1), (8, 1), (5, 3)])
def test_a_cppn_is_a_perceptron_with_an_output_for_each_block(hidden, layers):
    genes, matrices = sample(Cppn, hidden=hidden, layers=layers)
    kinds = [np.sin, lambda x: np.exp(-(x**2)), np.tanh, lambda x: x]
    values = LAYERED.features()
    for units in [hidden] * layers + [4]:
        layer, genes = np.split(genes, [units * (1 + values.shape[1])])
        layer = layer.reshape(units, -1)
        sums = layer[:, 0] + values @ layer[:, 1:].T
        values = np.stack([kinds[unit % 4](sums[:, unit]) for unit in range(units)], axis=1)
    assert not len(genes)
    for index, (span, matrix) in enumerate(zip(LAYERED.slices, matrices.values(), strict=True)):
        expected = harness.express(sums[span, index], max_weight=2)
        assert matrix.ravel() == pytest.approx(expected, abs=2e-4)


def test_a_cppn_gives_the_same_weights_at_the_same_places_of_a_finer_substrate():
    coarse, fine = (
        harness.Substrate([harness.Block("main", harness.grid(n), harness.grid(n))])
        for n in (3, 41)
    )
    genes, matrices = sample(Cppn, coarse)
    weights = Cppn.develop(Cppn.Params(), {"format": 1, "vector": genes}, fine).reshape(41, 41)
    assert matrices["main"].any()
    assert weights[::20, ::20] == pytest.approx(matrices["main"], abs=1e-5)


def test_gene_shares_a_layers_positions_between_blocks_and_has_direct_biases():
    genes, matrices = sample(Gene)
    *places, biases = np.split(genes, [90, 150, 156])
    first, middle, last = (each.reshape(3, -1).T for each in places)
    for name, sources, targets in ("middle", first, middle), ("out", middle, last):
        d = sources[:, None] - targets
        expected = np.linalg.norm(d, axis=-1) * d.prod(axis=-1).clip(-1, 1)
        assert matrices[name] == pytest.approx(expected.clip(-2, 2), abs=1e-5)
    found = np.hstack([matrices["middle-bias"], matrices["out-bias"]])[0]
    assert found == pytest.approx(biases.clip(-2, 2))


def test_gene_works_on_blocks_without_names():
    sheet, line = harness.grid(3, 3), harness.grid(1, 4)
    blocks = [harness.Block("first", sheet, sheet), harness.Block("second", sheet, line)]
    genes, matrices = sample(Gene, harness.Substrate(blocks))
    assert len(genes) == 3 * (9 + 9 + 4)
    assert matrices["first"].diagonal().all()


def test_low_rank_multiplies_its_factors():
    genes, matrices = sample(LowRank, harness.Substrate(LAYERED.blocks, max_weight=99), rank=3)
    assert len(genes) == 3 * 50 + 21 + 2 * 22 + 3
    product = genes[:90].reshape(30, 3) @ genes[90:150].reshape(3, 20)
    assert matrices["middle"] == pytest.approx(product / np.sqrt(3), abs=1e-5)


def test_random_projection_deals_out_signed_genes_evenly_and_by_its_seed():
    def deal(seed):
        genome = {"format": 1, "vector": [0.5, 1, 1.5], "constants": {"seed": seed}}
        return RandomProjection.develop(RandomProjection.Params(genes=3), genome, LAYERED)

    values, counts = np.unique(deal(7), return_counts=True)
    assert values.tolist() == [-1.5, -1, -0.5, 0.5, 1, 1.5]
    assert counts == pytest.approx(LAYERED.size / 6, rel=0.3)
    assert (deal(7) == deal(8)).mean() < 0.25
    # Stored genomes depend on this hash.
    assert deal(7)[:6].tolist() == [-0.5, -1.5, 1.5, 0.5, 1, 0.5]
    runs = [start(RandomProjection, seed=seed) for seed in (0, 1)]
    seeds = {run.export(0)["constants"]["seed"] for run in runs if len(run.ask())}
    assert len(seeds) == 2
