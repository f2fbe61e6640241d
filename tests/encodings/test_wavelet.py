import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from harness_plugins.encodings.wavelet import Wavelet, development

import harness

GENOMES = json.loads((Path(__file__).parents[1] / "data/wavelet.json").read_text())["genomes"]
RNG = np.random.default_rng(0)

SUBSTRATES = {
    "one-tile": harness.Substrate([harness.Block("a", harness.grid(3, 3), harness.grid(3, 3))]),
    "blocks": harness.Substrate(
        [harness.Block(str(n), harness.grid(n), harness.grid(9)) for n in (1, 40, 7)], max_weight=8
    ),
    "deltas": harness.Substrate(
        [harness.Block("a", harness.grid(5, 5), harness.grid(4, 4))], deltas=True
    ),
}


def start(substrate=SUBSTRATES["one-tile"], population=20, seed=0, **params):
    setup = harness.Setup(substrate, population, 100, np.random.default_rng(seed))
    return Wavelet(Wavelet.Params(**params), setup)


def advance(encoding, generations):
    """Select for large weights, and return the next batch."""
    for _ in range(generations):
        encoding.tell(np.abs(encoding.ask()).sum(axis=1))
    return encoding.ask().copy()


def values(genome):
    rows = [[*w["a"], *w["b"], w["alpha"], w["sigma"]] for b in genome["blocks"] for w in b]
    return np.array(rows)


def by_definition(genome, substrate):
    raw = []
    for block, wavelets in zip(substrate.blocks, genome["blocks"], strict=True):
        x = np.c_[substrate.features(block), np.ones(block.size)]
        raw.append(np.zeros(block.size))
        for w in wavelets:
            u, v = x @ w["a"], x @ w["b"]
            envelope = np.exp(-(u**2 + v**2) / (2 * w["sigma"] ** 2))
            raw[-1] += w["alpha"] * envelope * np.cos(2 * np.pi * u + np.pi / 2)
    return harness.express(np.concatenate(raw), max_weight=substrate.max_weight)


@pytest.mark.parametrize("case", GENOMES, ids=lambda case: case["name"])
@pytest.mark.parametrize(
    ("key", "params", "max_weight"), [("weight", {}, 3), ("raw", {"threshold": 0, "full": 64}, 64)]
)
def test_values_match_peas(case, key, params, max_weight):
    # Each point is one connection: its last feature is the target's, the rest the source's.
    for point, expected in zip(case["points"], case[key], strict=True):
        blocks = [harness.Block(str(n), [point[:-1]], [point[-1]]) for n in range(len(expected))]
        substrate = harness.Substrate(blocks, max_weight=max_weight)
        genome = {"format": 1, "blocks": case["layers"]}
        weights = Wavelet.develop(Wavelet.Params(**params), genome, substrate)
        assert weights == pytest.approx(expected, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("substrate", SUBSTRATES.values(), ids=SUBSTRATES)
@pytest.mark.parametrize("kept", [2**15, 10])
def test_every_network_is_its_exported_genome(substrate, kept, monkeypatch):
    monkeypatch.setattr(development, "_MAX_KEPT", kept)
    encoding = start(substrate, population=8, preset="coded", add_wavelet=0.4)
    for _ in range(30):
        batch = encoding.ask()
        for index, weights in enumerate(batch):
            genome = json.loads(json.dumps(encoding.export(index)))
            assert (
                Wavelet.develop(encoding.params, genome, substrate).tobytes() == weights.tobytes()
            )
            np.testing.assert_allclose(weights, by_definition(genome, substrate), atol=1e-3)
            shape = values(genome).shape
            assert encoding.describe(index) == {"wavelets": shape[0], "parameters": np.prod(shape)}
        encoding.tell(np.abs(batch).sum(axis=1))
    assert batch.any()


@pytest.mark.parametrize("sigma", [0, 1e-30, -1e-12])
def test_a_vanishing_sigma_gives_no_weight(sigma):
    wavelet = {"a": [1, 0, 0, 0, 0], "b": [0, 1, 0, 0, 0], "alpha": 3, "sigma": sigma}
    genome = {"format": 1, "blocks": [[wavelet]]}
    assert not Wavelet.develop(Wavelet.Params(), genome, SUBSTRATES["one-tile"]).any()


def test_printed_start():
    encoding = start(population=1000)
    wavelets = np.concatenate([values(encoding.export(n)) for n in range(1000)])
    assert wavelets.mean(axis=0) == pytest.approx(np.zeros(12), abs=0.015)
    assert wavelets.std(axis=0) == pytest.approx(np.full(12, 0.1), abs=0.01)


def test_coded_start():
    encoding = start(population=1000, preset="coded")
    wavelets = np.concatenate([values(encoding.export(n)) for n in range(1000)])
    for direction, offset in (wavelets[:, :4], wavelets[:, 4]), (wavelets[:, 5:9], wavelets[:, 9]):
        assert direction.min() > 0
        assert np.linalg.norm(direction, axis=1) == pytest.approx(1)
        assert [offset.min(), offset.max()] == pytest.approx([-1, 1], abs=0.02)
    assert wavelets[:, 10:].mean(axis=0) == pytest.approx([0, 0.5], abs=0.04)
    assert wavelets[:, 10:].std(axis=0) == pytest.approx([0.3, 0.3], abs=0.03)


@pytest.mark.parametrize(("preset", "drift", "step"), [("printed", 0, 0.1), ("coded", 0.1, 1)])
def test_a_child_gains_a_wavelet_or_is_perturbed(preset, drift, step):
    size = 4000
    encoding = start(SUBSTRATES["blocks"], size, preset=preset)
    parent = encoding.export(0)
    population = encoding.population
    population.members[:] = population.members[0]
    encoding.tell(np.zeros(size))
    children = [encoding.export(n) for n in range(1, size)]
    grown = [child["blocks"] for child in children if len(values(child)) == 4]
    assert all([block[:1] for block in blocks] == parent["blocks"] for blocks in grown)
    shares = np.sum([[len(block) - 1 for block in blocks] for blocks in grown], axis=0) / size
    assert shares == pytest.approx([0.1 / 3] * 3, abs=0.01)
    changes = np.concatenate([v - values(parent) for v in map(values, children) if len(v) == 3])
    perturbed = changes[changes.any(axis=1)]
    assert len(perturbed) / len(changes) == pytest.approx(0.3, abs=0.02)
    assert perturbed.std(axis=0) == pytest.approx([0.1] * 6 + [step] * 2, rel=0.05)
    assert perturbed.mean(axis=0) == pytest.approx([0] * 6 + [drift] * 2, abs=0.06 * step)


def test_parents_win_tournaments_of_three():
    size = 2000
    encoding = start(population=size, add_wavelet=0, perturb=0)
    ranks = {str(encoding.export(n)): n / size for n in range(size)}
    encoding.tell(np.arange(size) - 1e6)
    assert np.mean([ranks[str(encoding.export(n))] for n in range(size)]) == pytest.approx(
        3 / 4, abs=0.02
    )


def test_the_champion_is_carried_over():
    encoding = start(perturb=1)
    for fitness in RNG.random((30, 20)):
        champion = encoding.export(fitness.argmax())
        encoding.tell(fitness)
        assert encoding.export(0) == champion


@pytest.mark.parametrize("substrate", SUBSTRATES.values(), ids=SUBSTRATES)
def test_pickling_and_the_global_random_state_change_nothing(substrate):
    expected = advance(start(substrate, preset="coded"), 40)
    encoding = start(substrate, preset="coded")
    for generation in range(40):
        random.seed(generation)
        before = random.getstate()
        advance(encoding, 1)
        assert random.getstate() == before
        encoding = pickle.loads(pickle.dumps(encoding))
    assert np.array_equal(encoding.ask(), expected)
    assert not np.array_equal(advance(start(substrate, seed=1, preset="coded"), 40), expected)


@pytest.mark.parametrize("population", [1, 2, 7])
@pytest.mark.parametrize("fitness", [-np.inf, -1.0, 0.0, 1e308])
def test_tiny_populations_and_flat_fitness(population, fitness):
    encoding = start(population=population, add_wavelet=0.5, perturb=1)
    for _ in range(40):
        batch = encoding.ask()
        assert batch.shape == (population, 81)
        assert np.isfinite(batch).all()
        encoding.tell(np.full(population, fitness))


def test_it_beats_least_squares_on_a_fractured_target():
    task = harness.make_task("target-weights-bisection", splits=4)
    encoding = harness.make_encoding("wavelet", task)
    for _ in range(200):
        metrics = task.evaluate(encoding.ask(), RNG)
        encoding.tell(metrics["fitness"])
    assert metrics["relative_error"].min() < 0.8


def test_a_genome_needs_a_substrate_of_its_form():
    params, genome = Wavelet.Params(), start().export(0)
    with pytest.raises(harness.Unsupported, match="6 features"):
        Wavelet.develop(params, genome, SUBSTRATES["deltas"])
    with pytest.raises(harness.Unsupported, match="blocks"):
        Wavelet.develop(params, genome, harness.make_task("line-following").substrate)
    with pytest.raises(harness.BadInput, match="format"):
        Wavelet.develop(params, genome | {"format": 2}, SUBSTRATES["one-tile"])


def test_draw(tmp_path):
    Wavelet.draw(start(SUBSTRATES["blocks"]).export(0), tmp_path)
    assert (tmp_path / "genome.png").read_bytes().startswith(b"\x89PNG")
