import json
from pathlib import Path

import numpy as np
import pytest

import harness

TARGETS = json.loads((Path(__file__).parents[1] / "data/outcomes.json").read_text())["targets"]
RNG = np.random.default_rng(0)


def fit(task):
    encoding = harness.make_encoding("least-squares", task)
    return encoding, encoding.ask()


@pytest.mark.parametrize("case", TARGETS.values(), ids=TARGETS)
def test_the_error_matches_peas(case):
    nodes = case["node_coordinates"]
    matrix = np.transpose(case["target"])
    task = harness.make_task("target-weights", matrix=matrix, sources=nodes, targets=nodes)
    metrics = task.evaluate(fit(task)[1], RNG)
    assert metrics["error"] == pytest.approx([case["least_squares_sse"]])
    assert metrics["relative_error"] == pytest.approx([1])


def test_the_task_agrees_on_uneven_and_collinear_nodes():
    task = harness.make_task(
        "target-weights",
        matrix=RNG.normal(0, 5, (5, 7)),
        sources=[[x, 2 * x + 1] for x in (0, 1, 3, 4, 9)],
        targets=RNG.random((7, 3)),
    )
    assert task.evaluate(fit(task)[1], RNG)["relative_error"] == pytest.approx([1])


def test_a_constant_target_is_met_exactly():
    task = harness.make_task("target-weights-bisection", splits=0)
    assert task.evaluate(fit(task)[1], RNG)["error"] == [0]


def test_one_network_then_none():
    encoding, weights = fit(harness.make_task("target-weights-noise"))
    assert weights.shape == (1, 81)
    assert encoding.describe(0) == {"parameters": 5}
    encoding.tell(np.ones(1))
    assert encoding.ask().shape == (0, 81)


def test_an_exported_fit_develops_at_any_size(tmp_path):
    task, larger = (harness.make_task("target-weights-bisection", size=size) for size in (8, 15))
    encoding, weights = fit(task)
    genome = json.loads(json.dumps(encoding.export(0)))
    assert np.array_equal(encoding.develop(encoding.params, genome, task.substrate), weights[0])
    finer = encoding.develop(encoding.params, genome, larger.substrate).reshape(15, 15)
    assert finer[::2, ::2].ravel() == pytest.approx(weights[0])
    with pytest.raises(harness.Unsupported, match="features"):
        encoding.develop(encoding.params, genome, harness.make_task("line-following").substrate)
    encoding.draw(genome, tmp_path)
    assert (tmp_path / "genome.png").read_bytes().startswith(b"\x89PNG")


def test_it_needs_a_target():
    with pytest.raises(harness.Unsupported, match="target"):
        fit(harness.make_task("visual-discrimination"))
