import json
import pickle

import numpy as np
import pytest
from harness_plugins.encodings.hybrid import HybrID

import harness


@pytest.fixture(scope="module")
def task():
    return harness.make_task("target-weights-noise", noise=0.5)


def errors(encoding, task, generations):
    """Each generation's least error."""
    least = []
    for _ in range(generations):
        metrics = task.evaluate(harness.as_float32(encoding.ask()), None)
        least.append(metrics["error"].min())
        encoding.tell(metrics["fitness"])
    return least


@pytest.mark.parametrize("seed", range(3))
def test_it_is_hyperneat_until_the_switch_and_never_falls_back(task, seed):
    hybrid = errors(harness.make_encoding("hybrid", task, 100, 200, seed), task, 200)
    plain = errors(harness.make_encoding("hyperneat", task, 100, 200, seed), task, 200)
    assert hybrid[:100] == plain[:100]
    assert hybrid == sorted(hybrid, reverse=True)
    assert hybrid[-1] < 0.25 * plain[-1]


def test_a_checkpoint_leaves_the_run_unchanged(task):
    straight, resumed = (harness.make_encoding(HybrID, task, 10, 12) for _ in range(2))
    for _ in range(12):
        resumed = pickle.loads(pickle.dumps(resumed))
        errors(resumed, task, 1)
    errors(straight, task, 12)
    assert straight.ask().tobytes() == resumed.ask().tobytes()


@pytest.mark.parametrize("population", [1, 2, 9])
@pytest.mark.parametrize("fitness", [0.0, -1.0, -np.inf, 1e308])
def test_tiny_populations_and_odd_fitness(task, population, fitness):
    encoding, batches = harness.make_encoding(HybrID, task, population, 6), []
    for _ in range(6):
        batches.append(encoding.ask().copy())
        encoding.tell(np.full(population, fitness))
    assert np.shape(batches) == (6, population, 81) and np.abs(batches).max() <= 3
    assert (batches[-1] != batches[-2]).any()


def test_only_an_indirect_genome_fits_a_larger_substrate(task, tmp_path):
    encoding, genomes = harness.make_encoding(HybrID, task, 10, 2), []
    for _ in range(2):
        row = encoding.ask()[3]
        genomes.append(json.loads(json.dumps(encoding.export(3))))
        assert HybrID.develop(None, genomes[-1], task.substrate).tobytes() == row.tobytes()
        HybrID.draw(genomes[-1], tmp_path)
        errors(encoding, task, 1)
    assert {path.name for path in tmp_path.iterdir()} == {"cppn.png", "genes.png"}
    assert encoding.describe(0)["parameters"] == 81
    larger = harness.make_task("target-weights-noise", noise=0.5, size=4).substrate
    assert HybrID.develop(None, genomes[0], larger).shape == (256,)
    with pytest.raises(harness.Unsupported, match="after its switch"):
        HybrID.develop(None, genomes[1], larger)
