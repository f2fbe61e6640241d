import gc
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness_plugins.tasks.walking import bullet, controller, robot, trial
from harness_plugins.tasks.walking.mujoco_world import MujocoWorld
from harness_plugins.tasks.walking.task import fitness
from PIL import Image
from scipy.spatial.transform import Rotation

import harness

DATA = Path(__file__).parents[1] / "data"
stream = np.random.default_rng
RNG = stream(0)
engines = pytest.mark.parametrize("engine", ["pybullet", "mujoco"])
variants = pytest.mark.parametrize("variant", ["original", "hardened"])


def gait(**params):
    return harness.make_task("walking-gait", **params)


def walker(variant="original"):
    """Found in 500 trials of a hill climb over CPPNs without hidden nodes, on both engines."""
    return np.array(json.loads((DATA / f"gait_{variant}.json").read_text()))


def random_pose(rng):
    x, y, z, w = Rotation.from_rotvec(rng.normal(0, 0.2, 3)).as_quat()
    return np.array([0, 0, rng.uniform(0.1, 0.3), w, x, y, z, *rng.uniform(-1.2, 1.2, 12)])


class Script:
    """A world that plays given poses, so that the rules of a trial can be tested alone."""

    time_step = 0.004

    def __init__(self, move):
        self.move, self.pose, self.steps = move, np.array(robot.START_POSE), 0

    def reset(self):
        pass

    def step(self, speeds):
        self.steps += 1
        self.move(self.pose, self.steps)

    def failed(self):
        return False


@engines
@variants
def test_zero_weights_stand_still(engine, variant):
    result = gait(engine=engine, variant=variant).trial(np.zeros(800), record=True)
    assert result.seconds == 6
    assert result.distance < 0.001
    assert result.poses[-1, robot.Z] == pytest.approx(0.17, abs=1e-4)
    assert np.abs(result.poses[:, robot.FIRST_ANGLE :]).max() < 0.005


@engines
@pytest.mark.parametrize(("variant", "least"), [("original", 1.0), ("hardened", 0.25)])
def test_an_evolved_network_walks(engine, variant, least):
    # Gaits are chaotic, so one trial could go otherwise on another processor.
    near = walker(variant) + np.random.default_rng(0).normal(0, 1e-5, (3, 800))
    result = gait(engine=engine, variant=variant, duration=3).evaluate(near, RNG)
    assert np.median(result["distance"]) > least
    assert np.median(result["seconds"]) > 2


@engines
@variants
def test_a_trial_does_not_depend_on_those_before_it(engine, variant):
    rng = np.random.default_rng(1)
    batch = np.array([walker(variant), np.zeros(800), *rng.normal(0, 0.5, (4, 800))])
    params = {"engine": engine, "variant": variant, "duration": 1}
    alone = np.array([gait(**params).trial(network).distance for network in batch])
    order = np.concatenate([rng.permutation(len(batch)) for _ in range(3)])
    task = gait(**params)
    disturbed = task.trial(batch[0], angles=np.full(12, 0.02)).distance
    assert task.evaluate(batch[order], RNG)["distance"].tolist() == alone[order].tolist()
    assert task.trial(batch[0], angles=np.full(12, 0.02)).distance == disturbed != alone[0]
    copy = pickle.loads(pickle.dumps(task))
    assert copy.evaluate(batch.astype(np.float32), RNG)["distance"].tolist() == alone.tolist()


def test_another_process_gives_the_same_bits_quietly(tmp_path):
    script = """
import json, sys, numpy, harness
harness.make_task("retina")
assert not {"pybullet", "mujoco"} & set(sys.modules)
tasks = [harness.make_task("walking-gait", engine=e, duration=1) for e in ("pybullet", "mujoco")]
print([task.trial(numpy.array(json.load(open(sys.argv[1])))).distance for task in tasks])
"""
    here = [gait(engine=e, duration=1).trial(walker()).distance for e in ("pybullet", "mujoco")]
    command = [sys.executable, "-c", script, DATA / "gait_original.json"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert (done.stdout, done.stderr) == (f"{here}\n", "")


@pytest.mark.parametrize("lock_lateral", [False, True])
def test_the_controller_matches_its_definition(lock_lateral):
    rng = np.random.default_rng(2)
    for _ in range(20):
        pose, weights = random_pose(rng), rng.normal(0, 0.7, (2, 20, 20))
        pose[robot.Z] = 1
        states, speeds = np.zeros(1, controller.STATE), np.zeros(12)
        states["weights"], states["position"], states["lock_lateral"] = (
            weights,
            pose[:3],
            lock_lateral,
        )
        states["time_step"], states["steps"], states["max_reversals"] = 0.004, 7, 960
        assert controller.control(states, pose, speeds) == controller.WALKING

        angles = pose[7:].reshape(4, 3)
        attitude = Rotation.from_quat(pose[3:7], scalar_first=True).as_euler("xyz")
        nodes = np.c_[angles, np.zeros(4), [*attitude, np.pi * np.sin(0.028 / 0.05)]].ravel()
        for block in weights:
            nodes = 2 / (1 + np.exp(-nodes @ block)) - 1
        targets = np.pi * nodes.reshape(4, 5)[:, ::2] * [1, not lock_lateral, 1]
        assert speeds == pytest.approx(2 * (targets - angles).ravel(), abs=1e-4)


def test_touch_and_falls_agree_with_both_engines_geometry():
    scene, world = bullet.BulletWorld(10, 0.004), MujocoWorld(10, 0.004)
    rng, seen = np.random.default_rng(3), set()
    for _ in range(300):
        world.pose[:] = pose = random_pose(rng)
        world.mujoco.mj_kinematics(world.model, world.data)
        scene.place(pose)
        links = scene.bullet.getLinkStates(scene.body, range(12), 0, 1, scene.client)
        origins = np.array([link[4] for link in links])
        assert origins == pytest.approx(world.data.xpos[2:], abs=1e-6)
        shins = np.array([link[0] for link in links[2::3]])
        feet = 2 * shins[:, 2] - origins[2::3, 2] - robot.RADIUS

        states = np.zeros(1, controller.STATE)
        states["position"], states["time_step"], states["max_reversals"] = pose[:3], 0.004, 960
        fell = controller.control(states, pose, np.zeros(12)) == controller.FELL
        touch = states["nodes"][0, controller.INPUT, controller.TOUCH_COLUMN :: 5]
        assert (touch == (feet < controller.TOUCH_HEIGHT)).all()
        assert fell == (origins[:, 2].min() - robot.RADIUS < controller.TOUCH_HEIGHT)
        seen |= {(fell, bool(touch.any()))}
    assert {(True, True), (False, True), (False, False)} <= seen


@pytest.mark.parametrize("engine", [bullet.BulletWorld, MujocoWorld])
def test_motors_hold_their_speed_and_have_limited_torque(engine):
    world, speeds = engine(10, 0.004), np.linspace(-1, 1, 12)
    world.reset()
    for _ in range(10):
        world.step(speeds)
    assert world.pose[robot.FIRST_ANGLE :] == pytest.approx(0.04 * speeds, abs=1e-3)

    def crouch(mass):
        world = engine(mass, 0.001)
        world.reset()
        for _ in range(600):
            world.step(20 * (np.tile([0.8, 0, -1.6], 4) - world.pose[robot.FIRST_ANGLE :]))
        return world.pose[robot.Z]

    # Each knee would need 132 N m under a tonne.
    assert crouch(10) == pytest.approx(0.15 * np.cos(0.8) + 0.02, abs=0.002)
    assert crouch(1000) < 0.1


@engines
def test_the_hips_stop_at_a_right_angle(engine):
    task = gait(engine=engine, duration=2)
    weights = np.zeros(800)
    hidden, output = task.substrate.split(weights).values()
    # The hips feed back on themselves, and the knees keep the shins upright.
    hidden[controller.CLOCK, 0], hidden[0, :4] = 0.3, 3
    output[:4, 0::5], output[:4, 4::5] = 0.35, -0.35
    swing = task.trial(weights, record=True).poses[:, robot.FIRST_ANGLE :: 3]
    assert np.abs(swing).max() == pytest.approx(np.pi / 2, abs=0.03)


@pytest.mark.parametrize(("amplitude", "seconds"), [(0.0049, 6), (0.0051, 82 * 0.004)])
def test_jitter_beyond_the_hysteresis_forfeits_the_distance(amplitude, seconds):
    def move(pose, step):
        pose[robot.X] = step * 0.001
        pose[robot.FIRST_ANGLE :] = amplitude * (step % 2 * 2)

    result = trial.run_trial(Script(move), np.zeros(800), 6, False)
    assert result.seconds == pytest.approx(seconds, abs=0.0041)
    assert result.distance == pytest.approx(1.5 if seconds == 6 else 0)


def test_a_fall_keeps_its_distance():
    def move(pose, step):
        pose[:3] = 0.003 * step, 0.004 * step, 0.2 - 0.01 * step

    result = trial.run_trial(Script(move), np.zeros(800), 6, False)
    assert result[:3] == pytest.approx((0.055, 0.044, controller.FELL))


@engines
@pytest.mark.parametrize("speed", [1e3, np.nan])
def test_a_blow_up_is_no_walk_and_leaves_no_trace(engine, speed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = gait(engine=engine, duration=1)
    before = task.trial(walker()).distance
    (world,) = task._worlds.values()
    step = world.step

    def kick(speeds):
        if engine == "mujoco":
            world.data.qvel[0] = speed
        else:
            world.bullet.resetBaseVelocity(world.body, (speed, 0, 0), (0, 0, 0), world.client)
        step(speeds)

    world.step = kick
    result = task.evaluate(walker()[None], RNG)
    assert result["distance"] == 0
    assert np.isfinite(list(result.values())).all()
    assert task.trial(walker()).distance == before
    assert not list(tmp_path.iterdir())


def test_scrambling_keeps_the_hidden_layer_whole():
    first, second = gait().substrate.scrambled(stream(0)).blocks
    assert first.sources.tolist() != first.targets.tolist() == second.sources.tolist()


def test_fitness_is_finite_and_increasing():
    assert fitness(np.array([0.0, 1, 2, 3])).tolist() == [2, 3, 17, 513]
    values = fitness(np.geomspace(1e-3, 1e5, 2000))
    assert np.isfinite(values).all()
    assert (np.diff(values) > 0).all()


@engines
def test_a_test_is_a_mean_over_disturbed_starts(engine):
    batch = np.array([walker(), np.zeros(800)])
    task = gait(engine=engine, duration=0.5, test_trials=8)
    starts = stream(1).uniform(-0.02, 0.02, (8, 12))
    trials = [task.trial(walker(), record=True, angles=angles) for angles in starts]
    assert [each.poses[0, robot.FIRST_ANGLE :].tolist() for each in trials] == starts.tolist()
    distances = [each.distance for each in trials]
    fine = [task.trial(walker(), 0.001, angles=angles).distance for angles in starts[:1]]

    result, preview = task.test(batch, stream(1)), task.preview(batch, stream(1))
    assert result["distance"][0] == pytest.approx(np.mean(distances))
    assert result["distance_sd"][0] == pytest.approx(np.std(distances, ddof=1))
    assert result["distance_1ms"][0] == pytest.approx(np.mean(fine))
    assert 1 / 12 < result["synchrony"][0] <= 1
    assert result["synchrony"][1] == 0
    assert preview.keys() == result.keys()
    assert preview["distance"][0] == pytest.approx(np.mean(distances[:4]))


def test_a_test_is_steady_where_the_best_single_trial_is_luck():
    """HyperNEAT's champion at 30 × 20 with seed 0, whose own trial went 5.13 m."""
    champion = np.array(json.loads((DATA / "gait_lucky.json").read_text()))
    nudged = champion * (1 + 1e-6 * stream(0).choice([-1, 1], 800))
    result = gait(test_trials=16).test(np.array([champion, nudged]), stream(1))
    assert np.ptp(result["distance"]) < 3 * np.hypot(*result["distance_sd"]) / np.sqrt(16)
    assert result["distance"].max() < 5.13 / 2


def test_evolution_on_several_trials_shares_fresh_starts():
    task = gait(engine="mujoco", duration=0.5, trials=3, test_trials=3)
    twins = np.array([walker(), walker()])
    first, other = (task.evaluate(twins, stream(seed))["distance"] for seed in (1, 2))
    assert first[0] == first[1] != other[0]
    assert first[0] == task.test(twins[:1], stream(1))["distance"]
    assert gait().deterministic
    assert not task.deterministic


def test_synchrony_is_the_first_components_share():
    turns = np.linspace(0, 2 * np.pi, 100, endpoint=False)[:, None]
    poses = np.zeros((100, robot.POSE_SIZE))
    poses[:, 7:] = 1 + np.sin(turns) * np.arange(-6, 6)
    assert trial.synchrony(poses) == pytest.approx(1)
    poses[:, 7:] = np.sin(turns + np.repeat([0, np.pi / 2], [9, 3]))
    assert trial.synchrony(poses) == pytest.approx(0.75)


def test_rebuilt_tasks_leave_no_clients(tmp_path):
    def clients():
        return sum(bullet.library().isConnected(client) for client in range(64))

    gc.collect()
    before = clients()
    task = gait(duration=0.1)
    task.test(walker()[None], RNG)
    task.draw(walker(), tmp_path)
    assert clients() == before + 2
    del task
    assert clients() == before


@engines
def test_draw_films_the_walk(engine, tmp_path):
    gait(engine=engine, duration=0.8).draw(walker(), tmp_path)
    with Image.open(tmp_path / "gait.gif") as film:
        assert film.n_frames == 11
        red, _, blue = np.moveaxis(np.array(film.convert("RGB"), int), -1, 0)
        assert 0.03 < (blue > red + 80).mean() < 0.5


def test_a_missing_mujoco_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(harness.BadInput, match=r"extra .mujoco.: pip install mujoco"):
        gait(engine="mujoco")
