import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import harness

TARGET = np.array([0.5, -1.0, 2.0])


class Plane(harness.VectorEncoding):
    @classmethod
    def dimension(cls, params, substrate):
        return substrate.n_features + 1

    @classmethod
    def decode(cls, params, vectors, substrate):
        return vectors[:, :-1] @ substrate.columns + vectors[:, -1:]


class Constant(harness.VectorEncoding):
    class Params(harness.Params):
        pass

    @classmethod
    def dimension(cls, params, substrate):
        return 1

    @classmethod
    def decode(cls, params, vectors, substrate):
        return np.repeat(vectors, substrate.size, axis=1)


def line(nodes=4):
    return harness.Substrate([harness.Block("main", harness.grid(nodes), harness.grid(nodes))])


def start(cls=Plane, population=20, deterministic=True, **params):
    rng = np.random.default_rng(1000)
    setup = harness.Setup(line(), population, 100, rng, deterministic=deterministic)
    return cls(cls.Params(**params), setup)


def closeness(weights):
    return -((weights - Plane.decode(None, TARGET[None], line())) ** 2).sum(axis=-1)


def evolve(encoding, batches, fitness=closeness):
    asked = []
    while len(asked) < batches and len(weights := encoding.ask()):
        asked.append(weights)
        encoding.tell(fitness(weights))
    return asked


@pytest.mark.parametrize("population", [1, 2, 50])
@pytest.mark.parametrize("separable_above", [0, 200])
def test_cma_es_finds_the_optimum_twice_and_then_ends(population, separable_above):
    task = SimpleNamespace(substrate=line(), deterministic=True)
    settings = {"optimizer": "cma-es", "separable_above": separable_above}
    encoding = harness.make_encoding(Plane, task, population, **settings)
    asked = evolve(encoding, 1000)
    assert len(asked) < 1000
    assert closeness(asked[-1]).max() > -1e-4
    assert sum(not batch[0].any() for batch in asked) >= 2
    assert encoding.recommend() is None


def test_one_dimension_and_plain_params():
    asked = evolve(start(Constant), 200)
    assert asked[-1][-1] == pytest.approx(TARGET[-1], abs=1e-2)


@pytest.mark.parametrize("optimizer", [None, "auto", "cma-es", "snes", "open-es", "ga"])
@pytest.mark.parametrize("sigma", [1e-3, 1.0])
@pytest.mark.parametrize("size", [8, 24])
def test_sigma_sets_the_first_step(optimizer, sigma, size):
    task = harness.make_task("target-weights-bisection", size=size)
    batch = harness.make_encoding("direct", task, sigma=sigma, optimizer=optimizer).ask()
    assert batch.std() == pytest.approx(sigma, rel=0.1)


def test_recommends_the_mean_under_noise():
    noise, encoding = np.random.default_rng(1), start(population=60, deterministic=False)
    asked = evolve(encoding, 60, lambda w: closeness(w) + noise.normal(0, 1, len(w)))
    assert len(asked[-1]) == 60
    assert closeness(encoding.recommend()) > -0.5
    developed = Plane.develop(encoding.params, encoding.export_recommended(), line())
    assert np.array_equal(developed, encoding.recommend())


def test_a_genome_develops_to_the_same_bits_and_on_other_sizes(tmp_path):
    encoding = start()
    weights = encoding.ask()
    genome = json.loads(json.dumps(encoding.export(3)))
    assert encoding.describe(3) == {"parameters": 3}
    assert np.array_equal(Plane.develop(encoding.params, genome, line()), weights[3])
    assert Plane.develop(encoding.params, genome, line(9)).shape == (81,)
    with pytest.raises(harness.BadInput, match="format 1"):
        Plane.develop(encoding.params, {**genome, "format": 2}, line())
    Plane.draw(genome, tmp_path)
    assert (tmp_path / "genome.png").stat().st_size


class Projected(harness.VectorEncoding):
    @classmethod
    def dimension(cls, params, substrate):
        return 3

    @classmethod
    def random_start(cls, params, substrate, rng):
        return rng.normal(50, 1, 3)

    @classmethod
    def random_constants(cls, params, substrate, rng):
        return {"matrix": rng.random((3, substrate.size), np.float32), "gain": rng.integers(2, 9)}

    @classmethod
    def decode(cls, params, vectors, substrate, matrix, gain):
        return (vectors[:, :, None] * (matrix / gain)).sum(axis=1)


@pytest.mark.parametrize("optimizer", ["cma-es", "snes"])
def test_a_genome_carries_its_runs_constants(optimizer):
    task = SimpleNamespace(substrate=line(), deterministic=False)
    matrices = []
    for seed in (0, 1):
        encoding = harness.make_encoding(Projected, task, seed=seed, optimizer=optimizer)
        weights = encoding.ask()
        genome = json.loads(json.dumps(encoding.export(3), default=np.ndarray.tolist))
        assert np.array_equal(Projected.develop(encoding.params, genome, line()), weights[3])
        assert genome["vector"] == pytest.approx([50] * 3, abs=7)
        matrices.append(genome["constants"]["matrix"])
    assert matrices[0] != matrices[1]


def test_a_long_genome_is_drawn_with_its_outliers(tmp_path):
    pictures = []
    for outlier in (0.5, -1.0):
        genes = np.full(1_000_000, 0.5)
        genes[0], genes[654_321] = -1, outlier
        Plane.draw({"vector": genes}, tmp_path)
        pictures.append((tmp_path / "genome.png").read_bytes())
    assert pictures[0] != pictures[1]


def test_a_subclass_may_pass_its_own_start():
    class Started(Constant):
        def __init__(self, params, setup):
            super().__init__(params, setup, start=[2.5])

    assert (start(Started).ask()[0] == 2.5).all()


@pytest.mark.parametrize("optimizer", ["auto", "snes", "open-es", "ga"])
def test_a_decoders_rounding_is_not_taken_for_noise(optimizer):
    class Exact(harness.VectorEncoding):
        rounding = 0

        @classmethod
        def dimension(cls, params, substrate):
            return substrate.size

        @classmethod
        def decode(cls, params, vectors, substrate):
            assert vectors.dtype == np.float64
            return vectors * (1 + cls.rounding * (np.arange(len(vectors)) % 3))[:, None]

    class Rounded(Exact):
        rounding = 2e-7

    task, errors = harness.make_task("target-weights-bisection", splits=6), []
    for cls in Exact, Rounded:
        encoding = harness.make_encoding(cls, task, 500, 10, optimizer=optimizer)
        last = evolve(encoding, 10, lambda w: task.evaluate(w.clip(-3, 3), None)["fitness"])[-1]
        errors.append((len(last), task.evaluate(last.clip(-3, 3), None)["error"].min()))
        assert encoding.recommend() is None
    assert errors[0] == pytest.approx(errors[1], rel=0.01)


def test_noise_that_a_batch_shares_is_still_noise():
    noise, encoding = np.random.default_rng(1), start(population=60, deterministic=False)
    asked = evolve(encoding, 30, lambda weights: closeness(weights) + noise.normal())
    assert {len(batch) for batch in asked} == {60}
    assert closeness(encoding.recommend()) > -1e-2


def the_manuals_optimiser():
    page = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text("utf-8")
    names = {"harness": harness, "__name__": __name__}
    exec(re.search(r"^class Greedy.*?(?=^```)", page, re.S | re.M)[0], names)
    return names["Greedy"]


Greedy = the_manuals_optimiser()


def test_a_users_optimiser_drives_any_vector_encoding():
    task = SimpleNamespace(substrate=line(), deterministic=True)
    asked = evolve(harness.make_encoding(Plane, task, optimizer=Greedy, sigma=2.0), 30)
    assert closeness(asked[-1]).max() > -0.5


def test_vectors_of_the_wrong_length_are_blamed_on_the_optimiser():
    class Short(Greedy):
        def ask(self):
            return super().ask()[:, 1:]

    task = SimpleNamespace(substrate=line(), deterministic=True)
    with pytest.raises(ValueError, match=r"optimiser's ask returned shape \(100, 2\).*\(n, 3\)"):
        harness.make_encoding(Plane, task, optimizer=Short).ask()
