import json
import pickle

import numpy as np
import pytest
from harness_plugins.encodings.mosaic import Mosaic

import harness

SEED = 1000


def square(size, deltas=True):
    nodes = harness.grid(size, size)
    return harness.Substrate([harness.Block("main", nodes, nodes)], deltas=deltas)


def uneven():
    """A block of one connection, one that spans several chunks, and one with no differences."""
    blocks = [
        harness.Block("point", [[0, 0]], [[1, 1]]),
        harness.Block("wide", 50 * harness.grid(6, 7), harness.grid(5, 7) + 20),
        harness.Block("lopsided", harness.grid(3), harness.grid(2, 2, 2)),
    ]
    return harness.Substrate(blocks, max_weight=7)


def start(substrate, population=20, generations=20, deterministic=False, **params):
    rng = np.random.default_rng(SEED)
    setup = harness.Setup(substrate, population, generations, rng, deterministic=deterministic)
    return Mosaic(Mosaic.Params(**params), setup)


def coin_flips(generation, count):
    """Noisy fitness with many ties, which brings ripples on."""
    return np.random.default_rng(generation).integers(2, size=count).astype(float)


def solve(task, population, generations):
    encoding = harness.make_encoding(Mosaic, task, population, generations, SEED)
    rng = np.random.default_rng(SEED)
    for _ in range(generations):
        weights = encoding.ask().copy()
        encoding.tell(fitness := task.evaluate(weights, rng)["fitness"])
    return encoding, weights[fitness.argmax()]


def test_weights_follow_the_documented_formula():
    patch = {
        "block": 0,
        "amplitude": 0.8,
        "phase": 0.1,
        "softness": 0.5,
        "centre": [0.2, 0, 0, 0.3, -0.1, 0],
        "radius": [0.6, None, None, None, 0.9, None],
        "frequency": [0, 0, 0, 0.7, 0.4, 0],
    }
    encoding = start(square(5))
    encoding.ask()
    genome = encoding.export(0) | {"patches": {key: [value] * 2 for key, value in patch.items()}}
    offsets = square(5).features() - patch["centre"]
    t = np.clip(0.5 + (1 - np.abs(offsets[:, [0, 4]]) / [0.6, 0.9]) / (2 * 0.5), 0, 1)
    wave = np.cos(2 * np.pi * (0.1 + offsets @ patch["frequency"]))
    expected = 3 * np.clip(2 * 0.8 * wave * (3 * t**2 - 2 * t**3).prod(axis=1), -1, 1)
    for substrate in square(5), square(5, deltas=False):
        assert Mosaic.develop(None, genome, substrate) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("substrate", [square(3), uneven()])
def test_every_genome_develops_to_the_asked_bits(substrate):
    encoding = start(substrate, max_patches=6, parsimony=0)
    for generation in range(30):
        weights = encoding.ask()
        for index, row in enumerate(weights):
            genome = json.loads(json.dumps(encoding.export(index), allow_nan=False))
            assert np.array_equal(Mosaic.develop(None, genome, substrate), row)
            assert encoding.describe(index)["patches"] == len(genome["patches"]["block"]) <= 7
        encoding.tell(coin_flips(generation, len(weights)))
    assert encoding.ripple > 0


def test_evolution_sees_neither_the_resolution_nor_the_values_of_fitness():
    coarse, fine = start(square(2)), start(square(6))
    for generation in range(30):
        count = len(coarse.ask())
        fine.ask()
        assert all(coarse.export(index) == fine.export(index) for index in range(count))
        fitness = np.random.default_rng(generation).normal(size=count).round(1)
        coarse.tell(fitness)
        fine.tell(np.exp(5 * fitness) - 100 * generation)


def test_resumes_exactly_from_a_small_checkpoint():
    straight, resumed = start(square(7)), start(square(7))
    for generation in range(30):
        checkpoint = pickle.dumps(resumed)
        resumed = pickle.loads(checkpoint)
        assert np.array_equal(straight.ask(), resumed.ask())
        if generation % 3 == 0:
            resumed = pickle.loads(pickle.dumps(resumed))
        for encoding in straight, resumed:
            encoding.tell(coin_flips(generation, 20))
    assert len(checkpoint) < 20_000


@pytest.mark.parametrize("levels", [[0.0], [-np.inf], [-np.inf, -1e308, 1e308], range(1000)])
@pytest.mark.parametrize("max_patches", [1, 20])
def test_survives_fitness_that_says_nothing(levels, max_patches):
    rng = np.random.default_rng(SEED)
    encoding = start(uneven(), population=1, max_patches=max_patches, parsimony=0)
    for _ in range(1000):
        weights = encoding.ask()
        assert np.abs(weights).max() <= 7
        encoding.tell(rng.choice(levels, len(weights)).astype(float))
    encoding.ask()
    assert json.dumps(encoding.export(1), allow_nan=False)


@pytest.mark.parametrize(
    ("name", "params"),
    [("target-weights-noise", {"noise": 0.1}), ("target-weights-bisection", {"splits": 4})],
)
def test_fits_fractured_targets(name, params):
    task = harness.make_task(name, SEED, **params)
    encoding, champion = solve(task, 100, 500)
    assert ((champion - task.target) ** 2).sum() < 0.01 * (task.target**2).sum()
    assert encoding.recommend() is None


def test_tells_the_triangles_apart_under_noise():
    task = harness.make_task("visual-discrimination", SEED, variant="hardened")
    encoding, _ = solve(task, 100, 100)
    assert task.test(encoding.recommend()[None], None)["distance"][0] < 0.5


def test_it_is_told_of_noise_even_if_a_batch_shares_its_episodes():
    task = harness.make_task("gymnasium", env="Pendulum-v1")
    assert harness.make_encoding(Mosaic, task).recommend() is None  # nothing has been evaluated
    assert solve(task, 8, 2)[0].recommend().shape == (task.substrate.size,)


def test_rounding_on_a_deterministic_task_is_not_taken_for_noise():
    encoding = start(square(3), deterministic=True)
    for generation in range(10):
        encoding.tell(1 + 1e-7 * coin_flips(generation, len(encoding.ask())))
    assert encoding.recommend() is None and encoding.ripple == 0


def test_refuses_a_genome_that_does_not_fit():
    encoding = start(square(3))
    encoding.ask()
    genome = encoding.export(5)
    with pytest.raises(harness.Unsupported, match="1 blocks"):
        Mosaic.develop(None, genome, uneven())
    stray = genome["patches"] | {"block": [1] * len(genome["patches"]["block"])}
    for change in {"format": 2}, {"patches": {}}, {"patches": stray}:
        with pytest.raises(harness.BadInput, match="mosaic genome"):
            Mosaic.develop(None, genome | change, square(3))


@pytest.mark.parametrize("index", [0, 5])
def test_draws_empty_and_other_genomes(index, tmp_path):
    encoding = start(uneven())
    encoding.ask()
    Mosaic.draw(encoding.export(index), tmp_path)
    assert (tmp_path / "genome.png").stat().st_size
