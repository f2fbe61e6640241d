import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary
from PIL import Image

import harness

VECTOR = Box(-1, 1, (2,))


class Probe(gymnasium.Env):
    """Pays the sum of its action, and insists that the action is allowed."""

    open = 0

    def __init__(self, observes=VECTOR, acts=VECTOR, pay=1):
        self.observation_space, self.action_space, self.pay = observes, acts, pay
        Probe.open += 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(2, np.float32), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return np.zeros(2, np.float32), self.pay * float(np.sum(action)), False, False, {}

    def close(self):
        Probe.open -= 1


@pytest.fixture
def probe():
    def register(steps=1, **spaces):
        gymnasium.register("Probe-v0", Probe, max_episode_steps=steps, kwargs=spaces)
        return "Probe-v0"

    yield register
    del gymnasium.registry["Probe-v0"]


def control(env="CartPole-v1", **params):
    return harness.make_task("gymnasium", env=env, **params)


def returns(task, weights, seed=0):
    return task.evaluate(np.atleast_2d(weights), np.random.default_rng(seed))["return"]


def networks(task, count):
    return np.random.default_rng(5).normal(0, 1, (count, task.substrate.size))


def play_plainly(task, weights, seed):
    """One episode, written out without batches."""
    env, blocks = gymnasium.make(task.params.env), task.substrate.split(weights)
    seen, total, done = env.reset(seed=int(seed))[0], 0.0, False
    low, high = (b.astype(float) for b in (env.observation_space.low, env.observation_space.high))
    bounded = np.isfinite(high)
    while not done:
        values = seen.astype(float)
        values[bounded] = 2 * (values - low)[bounded] / (high - low)[bounded] - 1
        for name in ("hidden1", "hidden2"):
            values = np.tanh(values @ blocks[name] + blocks[f"{name}-bias"][0])
        sums = values @ blocks["outputs"] + blocks["outputs-bias"][0]
        discrete = isinstance(env.action_space, Discrete)
        action = sums.argmax() if discrete else np.float32(env.action_space.high * np.tanh(sums))
        seen, reward, terminated, truncated, _ = env.step(action)
        total, done = total + reward, terminated or truncated
    return total


@pytest.mark.parametrize(
    ("env", "keywords", "count"),
    [("CartPole-v1", {"sutton_barto_reward": False}, 40), ("Pendulum-v1", {}, 3)],
)
def test_batches_score_as_plain_episodes_do(env, keywords, count):
    task = control(env, env_kwargs=keywords, hidden=[5, 3], episodes=2)
    batch, seeds = networks(task, count), np.random.default_rng(0).integers(2**31, size=2)
    expected = [np.mean([play_plainly(task, row, seed) for seed in seeds]) for row in batch]
    assert len(set(expected)) > 2
    assert returns(task, batch) == pytest.approx(expected, rel=1e-4)


def test_the_vector_cart_pole_scores_as_the_single_one_does():
    vector = control(hidden=[], episodes=400, max_steps=60)
    single = control(hidden=[], episodes=60, max_steps=60, env_kwargs={"render_mode": None})
    assert vector.environment.vectorised and not single.environment.vectorised
    batch = np.zeros((3, vector.substrate.size))
    pushing_right = vector.substrate.split(batch)["outputs"][..., 1]
    pushing_right[1], pushing_right[2] = (0, 0, 1, 0), (0, 0, 1, 1)
    scores = returns(vector, batch)
    assert scores == pytest.approx(returns(single, batch), rel=0.08)
    assert scores[0] < 12 < scores[1] < scores[2] == 60


@pytest.mark.parametrize("env", ["CartPole-v1", "MountainCarContinuous-v0", "Pendulum-v1"])
def test_results_depend_on_the_rng_alone(env):
    task = control(env, max_steps=40)
    batch = networks(task, 6)
    first, other = returns(task, batch), returns(task, batch, seed=1)
    assert first.tolist() != other.tolist()
    assert first.tolist() == returns(task, batch).tolist()
    assert first.tolist() == returns(control(env, max_steps=40), batch).tolist()


@pytest.mark.parametrize(
    ("acts", "bias", "paid"),
    [
        (Discrete(3, start=5), [0, 0, 1], 7),
        (Box(2, 6, (2, 2)), [0, 0, 0, 1], 16 + 2 * np.tanh(1)),
        (Box(0, np.inf, (2,)), [3, -3], 3),
        (Box(0, 10, (1,), np.int64), [1], 9),
    ],
)
def test_outputs_become_allowed_actions(probe, acts, bias, paid):
    task = control(probe(steps=3, acts=acts), env_kwargs={"pay": 2})
    weights = np.zeros(task.substrate.size)
    task.substrate.split(weights)["outputs-bias"][:] = bias
    assert returns(task, weights) == pytest.approx(3 * 2 * paid)
    assert Probe.open == 0


@pytest.mark.parametrize("first", [[0, 0], np.zeros(2, int), np.zeros(2, bool), np.zeros(2, "f2")])
def test_later_observations_are_not_rounded_as_the_first_is(probe, monkeypatch, first):
    def step(self, action):
        return np.array([0.4999, 0]), float(action[0]), False, False, {}

    monkeypatch.setattr(Probe, "reset", lambda self, seed, options: (first, {}))
    monkeypatch.setattr(Probe, "step", step)
    task = control(probe(steps=3, acts=Box(-np.inf, np.inf, (1,), float)), hidden=[])
    assert returns(task, [1, 0, 0]) == pytest.approx(2 * 0.4999)


@pytest.mark.parametrize("env", ["Reacher-v5", "Hopper-v5"])
def test_the_extras_suffice_for_mujoco_environments(env):
    task = control(env, max_steps=3, episodes=1)
    assert len(set(returns(task, networks(task, 2)))) == 2


def test_a_signal_can_climb_the_lattice(probe, monkeypatch):
    monkeypatch.setattr(Probe, "reset", lambda self, seed, options: (np.array([0.5, 0]), {}))
    task = control(probe(), hidden="lattice", inputs=[-0.5, 0.5])
    assert task.substrate.lattice == "lattice"
    assert task.substrate.layers["inputs"].tolist() == [[-0.5, -1], [0.5, -1]]
    assert task.substrate.layers["outputs"].tolist() == [[-1, 1], [1, 1]]
    weights = np.zeros(task.substrate.size)
    blocks = task.substrate.split(weights)
    blocks["lattice"][0, 0] = blocks["lattice-upward"][0, 83] = blocks["outputs"][83, 0] = 1
    assert returns(task, weights) == pytest.approx(np.tanh(np.tanh(np.tanh(0.5))))


def test_tests_play_their_own_number_of_episodes():
    task = control("Pendulum-v1", episodes=1, test_episodes=4, max_steps=5)
    batch = networks(task, 2)
    tested = task.test(batch, np.random.default_rng(0))["return"]
    assert tested.tolist() != returns(task, batch).tolist()
    assert (
        tested.tolist() == returns(control("Pendulum-v1", episodes=4, max_steps=5), batch).tolist()
    )


def test_given_coordinates_shape_the_substrate():
    corners = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    task = control(inputs=corners, hidden=[3, [[0, 0.5]]])
    blocks = {block.name: block for block in task.substrate.blocks}
    assert blocks["hidden1"].sources.tolist() == corners
    assert blocks["hidden2"].sources.tolist() == [[-1, 0], [0, 0], [1, 0]]
    assert blocks["outputs"].sources.tolist() == [[0, 0.5]]
    assert blocks["outputs-bias"].shape == (1, 2)
    assert task.reference_lines == {"solved": 475}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"env": "CartPol-v1"}, "env: .*Did you mean: `CartPole`"),
        ({"env": "no_such_module:Thing-v0"}, "env: .*no_such_module"),
        ({"env": "FrozenLake-v1"}, "observes a Discrete space"),
        ({"env_kwargs": {"wind": 1}}, "env_kwargs .*wind"),
        ({"inputs": [0, 1]}, "inputs: .*4 nodes, got 2"),
        ({"outputs": [[0, 1], [1]]}, "outputs: .*of one length"),
        ({"outputs": ["left", "right"]}, "outputs: expected each node's coordinates"),
        ({"outputs": 2}, "outputs: "),
        ({"outputs": [0, 1], "hidden": [[[0, 0]]]}, "one number of axes"),
        ({"hidden": [4, 0]}, r"hidden\[1\]: expected 1 to"),
        ({"hidden": "latice"}, 'hidden: expected "lattice" or a list'),
        ({"hidden": [1] * 17}, "hidden: .*at most 16"),
        ({"hidden": "lattice", "outputs": [[0, 0], [1, 0]]}, "outputs: .*at y = 1"),
        ({"hidden": [[]]}, r"hidden\[0\]: expected each node's"),
    ],
)
def test_bad_input_names_its_cause(params, message):
    with pytest.raises(harness.BadInput, match=message):
        control(**params)


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ({"observes": Box(0, 255, (8, 8, 3), np.uint8)}, "observes images"),
        ({"acts": MultiBinary(3)}, "Discrete or Box actions"),
        ({"steps": None}, "no step limit.*set max_steps"),
    ],
)
def test_unfit_environments_are_refused(probe, traits, message):
    with pytest.raises(harness.BadInput, match=message):
        control(probe(**traits))


def test_max_steps_ends_an_endless_environment(probe):
    task = control(probe(steps=None, acts=Discrete(1, start=1)), max_steps=7)
    assert returns(task, np.zeros(task.substrate.size)) == 7


def test_a_missing_gymnasium_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(harness.BadInput, match=r"extra .gym.: pip install gymnasium"):
        control()


def test_draw_needs_no_pygame(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    task = control()
    task.draw(networks(task, 1)[0], tmp_path)
    with Image.open(tmp_path / "episode.png") as picture:
        assert picture.size == (700, 500)
