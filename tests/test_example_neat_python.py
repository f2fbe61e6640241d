"""The example plugin, and the built-in NEAT beside it."""

import importlib.util
import json
import pickle
import random
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from harness_plugins.encodings.hyperneat.encoding import HyperNEAT

import harness

EXAMPLE = Path(__file__).parents[1] / "examples" / "neat-python"


@pytest.fixture(scope="module")
def peer():
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    name = project["entry-points"]["harness"]["neat-python"]
    spec = importlib.util.spec_from_file_location(name, EXAMPLE / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, name, module)
        spec.loader.exec_module(module)
        yield module.harness_encodings()["neat-python"]


@pytest.fixture(scope="module")
def task():
    return harness.make_task("target-weights-bisection", splits=2)


def evolve(encoding, task, generations):
    """The last generation's least error."""
    for _ in range(generations):
        metrics = task.evaluate(harness.as_float32(encoding.ask()), None)
        encoding.tell(metrics["fitness"])
    return metrics["error"].min()


def test_a_run_depends_on_its_seed_alone(peer, task):
    before = random.getstate()
    straight, resumed = (harness.make_encoding(peer, task, 30, add_node=0.3) for _ in range(2))
    for _ in range(25):
        resumed = pickle.loads(pickle.dumps(resumed))
        evolve(resumed, task, 1)
    evolve(straight, task, 25)
    assert straight.ask().tobytes() == resumed.ask().tobytes()
    assert straight.export(29) == resumed.export(29)
    assert random.getstate() == before


@pytest.mark.parametrize("population", [1, 2, 3, 40])
@pytest.mark.parametrize("values", [[0.0], [-np.inf], [-np.inf, -3, -1], [1e308, -1e308, 0]])
def test_tiny_populations_and_odd_fitness(peer, task, population, values):
    encoding, rng = harness.make_encoding(peer, task, population), np.random.default_rng(0)
    for _ in range(30):
        assert encoding.ask().shape == (population, 64)
        encoding.tell(rng.choice(values, population))


def test_both_evaluators_agree_on_its_genomes(peer):
    task = harness.make_task("line-following")
    encoding = harness.make_encoding(peer, task, 30, add_node=0.4, add_link=0.8)
    for _ in range(10):
        encoding.tell(np.array([encoding.describe(index)["links"] for index in range(30)], float))
    assert max(encoding.describe(index)["hidden_nodes"] for index in range(30)) >= 3
    for index, row in enumerate(encoding.ask()):
        genome = json.loads(json.dumps(encoding.export(index)))
        assert peer.develop(None, genome, task.substrate).tobytes() == row.tobytes()
        assert HyperNEAT.develop(None, genome, task.substrate) == pytest.approx(row, abs=0.01)


def test_both_neats_do_about_as_well(peer):
    errors = {peer: [], HyperNEAT: []}
    for seed in range(10):
        task = harness.make_task("target-weights-bisection", seed, splits=2)
        for cls, found in errors.items():
            found.append(evolve(harness.make_encoding(cls, task, 60, seed=seed), task, 40))
    assert 1 / 1.5 < np.mean(errors[HyperNEAT]) / np.mean(errors[peer]) < 1.5
