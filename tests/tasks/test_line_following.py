import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import harness

REFERENCE = json.loads((Path(__file__).parents[1] / "data/line_following.json").read_text())
CASES = [
    pytest.param(variant, case, id=f"{variant}-{case['name']}")
    for variant, cases in REFERENCE["variants"].items()
    for case in cases
]
rng = np.random.default_rng
RNG = rng(0)
LEFT, RIGHT = 5, 3


def make(**params):
    return harness.make_task("line-following", **params)


def network(task, case):
    return np.transpose(case["weights"]).reshape(1, -1)[:, : task.substrate.size]


def wheels(task, left, right):
    """A network whose wheels have only a bias."""
    weights = np.zeros((1, task.substrate.size))
    weights[0, [LEFT, RIGHT]] = left, right
    return weights


def saved(path, image):
    image.save(path)
    return path


@pytest.mark.parametrize(("variant", "case"), CASES)
def test_robots_match_peas(variant, case):
    task = make(variant=variant, steering="world")
    weights = network(task, case)
    np.testing.assert_allclose(task.drive(weights).poses[0, :20], case["pose_first_20"], 0, 1e-3)
    # Driving is chaotic, so whole trials agree only loosely.
    metrics = task.evaluate(weights, RNG)
    assert metrics["speed"][0] == pytest.approx(case["speed"], rel=0.1)
    assert metrics["on_road"][0] == pytest.approx(case["fraction_on_road"], abs=0.1)
    assert metrics["fitness"] == pytest.approx(1 + (3000 * metrics["speed"]) ** 2)


@pytest.mark.parametrize("variant", ["original", "hardened"])
def test_a_result_does_not_depend_on_its_batch(variant):
    task = make(variant=variant)
    weights = RNG.uniform(-1, 1, (37, task.substrate.size))
    alone = [task.drive(row[None]).poses[0] for row in weights]
    assert np.array_equal(task.drive(weights).poses, alone)
    for measure in (task.evaluate, task.preview, make(variant=variant, trials=120).evaluate):
        together = measure(weights, rng(1))["speed"]
        assert together[-3:].tolist() == [
            measure(w[None], rng(1))["speed"][0] for w in weights[-3:]
        ]


def test_a_test_is_steady_where_the_best_single_trial_is_luck():
    task = make(variant="hardened")
    weights = rng(0).uniform(-3, 3, (1000, task.substrate.size))
    near = weights * (1 + 1e-6 * rng(1).choice([-1, 1], weights.shape))
    single, other = (task.evaluate(each, RNG)["speed"] for each in (weights, near))
    luckiest = (single - other).argmax()
    tested = task.test(np.array([weights[luckiest], near[luckiest]]), rng(2))["speed"]
    assert single[luckiest] - other[luckiest] > 0.1
    assert tested[0] == pytest.approx(tested[1], abs=0.03)


def test_several_trials_are_a_mean_over_fresh_starts():
    task = make(trials=3, test_trials=3)
    weights = rng(0).uniform(-1, 1, (4, task.substrate.size))
    starts = task.params.start + rng(1).uniform(-1, 1, (3, 3)) * [1, 1, 0.02]
    singles = [make(start=list(start)).evaluate(weights, RNG)["speed"] for start in starts]
    for measure in (task.evaluate, task.test):
        assert measure(weights, rng(1))["speed"] == pytest.approx(np.mean(singles, axis=0))
        assert measure(weights, rng(2))["speed"] != pytest.approx(np.mean(singles, axis=0))
    assert make().deterministic
    assert not task.deterministic


def test_a_network_with_no_link_stands_still():
    task = make()
    metrics = task.evaluate(wheels(task, 0, 0), RNG)
    assert metrics == {"fitness": [1], "speed": [0], "on_road": [1]}


def test_body_steering_turns_at_every_heading_and_world_steering_sticks():
    body, world = make(), make(steering="world")
    heading = body.drive(wheels(body, 1, -1)).poses[0, :, 2]
    kept = 0.9 * 0.3**0.02
    steady_spin = 0.9 * 40 * 2 * np.tanh(1) / (12.8 * 128 / 12) / (1 - kept)
    assert np.diff(heading[200:]) == pytest.approx(0.02 * steady_spin, rel=1e-3)
    assert world.drive(wheels(world, 1, -1)).poses[0, -1, 2] == pytest.approx(np.pi / 2, abs=1e-3)


def test_substrates():
    assert [block.shape for block in make().substrate.blocks] == [(1, 9), (15, 9), (9, 9)]
    assert make(variant="hardened").substrate.size == 144
    bias, sensors, recurrent = make().substrate.scrambled(rng(0)).blocks
    for top in (bias.targets, sensors.targets, recurrent.sources):
        assert top.tolist() == recurrent.targets.tolist() != harness.grid(3, 3).tolist()


def test_the_hardened_sensors_see_stripes():
    task = make(variant="hardened")
    row = np.rint(task.observation[0] * 255)
    assert np.flatnonzero(row == 255).tolist() == [*range(120, 197), *range(317, 406)]
    assert np.unique(np.rint(task.observation * 255)).tolist() == [0, 112, 143, 255]


def test_own_images_and_start(tmp_path):
    black = saved(tmp_path / "black.png", Image.new("RGB", (512, 512)))
    clear = saved(tmp_path / "clear.png", Image.new("RGBA", (512, 512)))
    weights = wheels(make(), 0.1, 0.1)
    weights[0, [9 + LEFT, 9 + RIGHT]] = -0.1  # Stop if the first sensor sees white.
    moving = make(friction=black, start=[50, 256, 0])
    damping = 0.3**0.02
    speeds = 10 * 2 * np.tanh(0.1) / 12.8 * (1 - damping ** np.arange(1, 3001)) / (1 - damping)
    expected = [50 + 0.02 * speeds.sum(), 256, 0]
    assert moving.drive(weights).poses[0, -1] == pytest.approx(expected, abs=0.05)
    assert moving.evaluate(weights, RNG)["on_road"] == [1]
    assert make(friction=black, observation=clear).evaluate(weights, RNG)["speed"] == [0]


def test_a_saved_road_drives_like_the_built_in_one(tmp_path):
    task = make(variant="hardened")
    road = saved(tmp_path / "road.png", Image.fromarray(task.friction > 0))
    weights = RNG.uniform(-1, 1, (5, task.substrate.size))
    own = make(variant="hardened", friction=road)
    assert np.array_equal(own.drive(weights).poses, task.drive(weights).poses)


@pytest.mark.parametrize(
    ("image", "message"),
    [(Image.new("L", (64, 32)), "64×32"), (Image.new("I;16", (512, 512)), "more bits")],
)
def test_a_bad_image_names_the_cause(tmp_path, image, message):
    with pytest.raises(harness.BadInput, match=f"observation: .*{message}"):
        make(observation=saved(tmp_path / "bad.png", image))


def test_a_file_that_is_no_image():
    with pytest.raises(harness.BadInput, match=r"friction: .*expected an 8-bit image"):
        make(friction=__file__)


def test_draw(tmp_path):
    task = make(variant="hardened")
    task.draw(wheels(task, 1, 0.9)[0], tmp_path)
    assert (tmp_path / "path.png").read_bytes().startswith(b"\x89PNG")
