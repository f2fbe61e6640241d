import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from harness_plugins.tasks.visual.answers import answer
from harness_plugins.tasks.visual.scene import Trials

import harness

REFERENCE = json.loads((Path(__file__).parents[1] / "data/visual.json").read_text())["variants"]
CASES = [
    pytest.param(variant, case, id=f"{variant}-{case['name']}")
    for variant in REFERENCE
    for case in REFERENCE[variant]["matrices"]
]
RNG = np.random.default_rng(0)


def make(**params):
    return harness.make_task("visual-discrimination", **params)


def network(formula, size=11):
    r1, c1, r2, c2 = np.indices((size,) * 4)
    names = {"r1": r1, "c1": c1, "r2": r2, "c2": c2, "dr": r2 - r1, "dc": c2 - c1}
    return np.broadcast_to(eval(formula, vars(np) | names), r1.shape).reshape(1, -1)


def exact_distance(weights, size, target, distractor):
    """The task's definition, one image at a time."""

    def placed(shape):
        height, width = np.shape(shape)
        for top, left in product(range(size - height + 1), range(size - width + 1)):
            margins = (top, size - top - height), (left, size - left - width)
            middle = top + (height - 1) / 2, left + (width - 1) / 2
            yield np.pad(shape, margins), np.pad(np.ones_like(shape), margins), middle

    means, distractors = [], list(placed(distractor))
    for lit, _, middle in placed(target):
        images = [(lit + other).ravel() for other, box, _ in distractors if not (box * lit).any()]
        if images:
            rows, columns = np.divmod((images @ weights.reshape(size**2, -1)).argmax(axis=1), size)
            means.append(np.hypot(rows - middle[0], columns - middle[1]).mean())
    return np.mean(means)


@pytest.mark.parametrize(("variant", "case"), CASES)
def test_answers_match_peas(variant, case):
    task = make(variant=variant)
    cells = np.reshape(REFERENCE[variant]["trials"], (-1, 2, 2)) @ [11, 1]
    trials = Trials(*(corners[None].astype(np.uint32) for corners in cells.T))
    answers, distances = answer(network(case["formula"]), task.scene, trials)
    clear = np.array(case["winner_margin"]) > 1e-4
    assert np.array_equal(task.scene.locate(answers[0])[clear], np.array(case["winner"])[clear])
    assert distances[0, clear] == pytest.approx(np.array(case["distance"])[clear])


@pytest.mark.parametrize(("variant", "case"), CASES)
def test_the_test_is_the_mean_over_all_placements(variant, case):
    distance = make(variant=variant).test(network(case["formula"]), RNG)["distance"]
    assert distance == pytest.approx([case["expected_distance_all_placements"]], abs=1e-6)


@pytest.mark.parametrize(
    ("size", "target", "distractor"),
    [
        (3, [[1]], [[1]]),
        (8, [[1, 1], [1, 1]], [[1]]),
        (9, [[1, 0, 1, 1], [0, 0, 1, 1]], [[0], [1], [1]]),
        (5, [[1, 1, 1]] * 3, [[1, 1], [1, 0]]),
    ],
)
def test_own_shapes_follow_the_definition(size, target, distractor):
    # Whole weights have exact sums and many ties; the last network has only negative ones.
    weights = RNG.integers(-3, 4, (3, size**4)) - np.array([[0.0], [0], [4]])
    expected = [exact_distance(row, size, target, distractor) for row in weights]
    task = make(size=size, target=target, distractor=distractor, trials=10_000)
    assert task.test(weights, RNG)["distance"] == pytest.approx(expected)
    assert task.evaluate(weights, RNG)["distance"] == pytest.approx(expected, abs=0.08)


def test_each_network_gets_fresh_trials():
    task, weights = make(), np.zeros((200, 11**4))
    metrics = task.evaluate(weights, np.random.default_rng(1))
    assert len(set(metrics["distance"])) == 200
    assert metrics["fitness"] == pytest.approx(1 / (1 + metrics["distance"]))
    again = task.evaluate(weights, np.random.default_rng(1))
    assert np.array_equal(metrics["distance"], again["distance"])


def test_a_network_with_no_link_points_at_the_first_cell():
    expected = np.hypot(*(np.indices((9, 9)) + 1)).mean()
    assert make().test(np.zeros((1, 11**4)), RNG)["distance"] == pytest.approx([expected])


def test_reference_lines():
    assert make().reference_lines == pytest.approx({"centre": 3.424}, abs=5e-4)
    expected = {"centre": 3.424, "centre-of-mass": 2.70}
    assert make(variant="hardened").reference_lines == pytest.approx(expected, abs=5e-3)


def test_a_large_field_is_tested_on_a_fixed_sample():
    task = make(size=21, variant="hardened")
    centre = network("1.0 * (r2 == 10) * (c2 == 10)", 21)
    first, second = (task.test(centre, RNG)["distance"][0] for _ in range(2))
    assert first == second == pytest.approx(task.reference_lines["centre"])
    assert first == pytest.approx(np.hypot(*(np.indices((15, 15)) - 7)).mean(), abs=0.04)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"target": [[1, 1], [1]]}, "target: expected rows of one length"),
        ({"target": []}, "target: expected rows"),
        ({"distractor": [[0]]}, "distractor: .*at least one 1"),
        ({"target": [[2]]}, "target"),
        ({"target": [[1] * 12]}, "target: .*does not fit"),
        ({"size": 3, "target": [[1] * 3] * 3}, "size: .*no room"),
    ],
)
def test_bad_shapes_name_the_key(params, message):
    with pytest.raises(harness.BadInput, match=message):
        make(**params)


def test_draw(tmp_path):
    make().draw(np.zeros(11**4), tmp_path)
    assert (tmp_path / "activations.png").read_bytes().startswith(b"\x89PNG")
