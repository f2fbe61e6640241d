"""The paper's encodings still evolve as version 0.1 did.

Fitness is random here, so that rounding, which differs between processors, cannot steer a run.
`python tests/encodings/test_released_runs.py` prints the data file from the installed version.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import harness

METHODS = {
    "paper": ("hyperneat", {}),
    "canonical": ("hyperneat", {"preset": "canonical"}),
    "union": ("hyperneat", {"preset": "gait", "crossover": "union", "add_node": 0.2}),
    "limited": ("hyperneat-limited", {"max_hidden": 1}),
    "rbf": ("rbf-hyperneat", {}),
    "gabor": ("wavelet-hyperneat", {}),
    "product": ("product-hyperneat", {}),
    "hybrid": ("hybrid", {}),
    "wavelet": ("wavelet", {}),
    "coded": ("wavelet", {"preset": "coded"}),
}
TASKS = ["target-weights-bisection", "visual-discrimination"]


def summarise(method, task):
    """The sizes of all the genomes of a run, and the mean size and the skew of its weights."""
    name, params = METHODS[method]
    encoding = harness.make_encoding(name, harness.make_task(task), 20, 30, **params)
    rng, genes, moments = np.random.default_rng(0), 0, []
    for _ in range(30):
        weights = encoding.ask()
        genes += sum(sum(encoding.describe(index).values()) for index in range(20))
        ramp = np.linspace(0, 1, weights.shape[1], dtype=np.float32)
        moments.append([np.abs(weights).mean(), (weights * ramp).mean()])
        encoding.tell(rng.random(20))
    return [int(genes), *np.mean(moments, axis=0, dtype=float).round(7).tolist()]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("method", METHODS)
def test_a_run_is_as_released(method, task):
    released = json.loads((Path(__file__).parents[1] / "data/released_runs.json").read_text())
    assert summarise(method, task) == pytest.approx(released[f"{method} {task}"], abs=2e-5)


if __name__ == "__main__":
    print(
        json.dumps({f"{each} {task}": summarise(each, task) for each in METHODS for task in TASKS})
    )
