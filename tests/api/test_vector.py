import json
import pickle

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


def start(cls=Plane, population=20, **params):
    setup = harness.Setup(line(), population, 100, np.random.default_rng(1000))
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
def test_finds_the_optimum_twice_and_then_ends(population, separable_above):
    encoding = start(population=population, separable_above=separable_above)
    asked = evolve(encoding, 1000)
    assert len(asked) < 1000
    assert closeness(asked[-1]).max() > -1e-4
    assert sum(not batch[-1].any() for batch in asked) >= 2
    assert encoding.recommend() is None


def test_one_dimension_and_plain_params():
    asked = evolve(start(Constant), 200)
    assert asked[-1][-1] == pytest.approx(TARGET[-1], abs=1e-2)


def test_sigma_sets_the_first_spread():
    assert np.abs(start(sigma=1e-3).ask()).max() < 0.02


def test_recommends_the_mean_under_noise():
    noise, encoding = np.random.default_rng(1), start(population=60)
    asked = evolve(encoding, 60, lambda w: closeness(w) + noise.normal(0, 1, len(w)))
    assert len(asked[-1]) == 60
    assert closeness(encoding.recommend()) > -0.5
    developed = Plane.develop(encoding.params, encoding.export_recommended(), line())
    assert np.array_equal(developed, encoding.recommend())


@pytest.mark.parametrize("separable_above", [0, 200])
def test_resumes_exactly_and_leaves_no_trace(
    separable_above, tmp_path, monkeypatch, capfd, recwarn
):
    monkeypatch.chdir(tmp_path)
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    straight = evolve(start(separable_above=separable_above), 80)
    encoding = start(separable_above=separable_above)
    for expected in straight:
        encoding = pickle.loads(pickle.dumps(encoding))
        assert np.array_equal(evolve(encoding, 1)[0], expected)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002
    assert capfd.readouterr() == ("", "")
    assert not recwarn.list
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("levels", [[0.0], [-np.inf], [-np.inf, -1e308, 1e308]])
@pytest.mark.parametrize("separable_above", [0, 200])
def test_survives_fitness_that_says_nothing(levels, separable_above):
    rng, encoding = np.random.default_rng(1), start(population=2, separable_above=separable_above)
    asked = evolve(encoding, 800, lambda weights: rng.choice(levels, len(weights)))
    assert len(asked) == 800
    assert np.isfinite(np.concatenate(asked)).all()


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
