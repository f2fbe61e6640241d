import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from harness_plugins.tasks.arcade import Arcade
from harness_plugins.tasks.arcade.episodes import STEPS, Episodes, replay
from PIL import Image

import harness

REFERENCE = json.loads((Path(__file__).parents[1] / "data/arcade.json").read_text())
rng = np.random.default_rng
games = pytest.mark.parametrize("game", ["breakout", "space-invaders"])


def arcade(game, **params):
    return harness.make_task(Arcade, game=game, **params)


def networks(task, count):
    return rng(0).normal(0, 1, (count, task.substrate.size)).astype(np.float32)


@pytest.mark.parametrize("case", REFERENCE["games"], ids=lambda case: case["game"])
def test_every_frame_matches_minatar(case):
    rules = arcade(case["game"].replace("_", "-")).rules
    actions = ["nlrf".index(letter) for letter in case["actions"]]
    film = replay(rules, case.get("ball_column") == 9, actions)
    frames = film.frames.transpose(0, 2, 3, 1)
    assert np.argwhere(frames[0]).tolist() == case["first_lit"]
    assert [zlib.crc32(frame.tobytes()) for frame in frames] == case["crc32"]
    assert film.points.tolist() == case["rewards"]
    assert film.has_ended == case["ended"]


@games
@pytest.mark.parametrize("hidden", [1, 2, 5, 8, 9])
def test_play_follows_the_networks_forward_pass(game, hidden):
    task, seen = arcade(game, hidden=hidden), set()
    for seed, weights in enumerate(networks(task, 40)):
        episode = Episodes.draw(1, rng(seed))
        film, actions = task.film(weights, episode)
        inputs = film.frames[:-1].reshape(len(actions), -1)
        chosen = task.network.forward(weights[None].astype(float), inputs)[0].argmax(axis=1)
        repeats = episode.repeats[0, : len(actions)]
        assert actions.tolist() == np.where(repeats, [0, *actions[:-1]], chosen).tolist()
        assert film.has_ended or len(actions) == STEPS
        alone = arcade(game, hidden=hidden, episodes=1).evaluate(weights[None], rng(seed))
        assert (alone["points"], alone["steps"]) == (film.points.sum(), len(actions))
        seen |= set(actions)
    assert len(seen) == task.network.n_outputs


@games
def test_a_batch_shares_fresh_episodes(game):
    task = arcade(game)
    weights = networks(task, 30)
    together = task.evaluate(weights, rng(1))["steps"].tolist()
    assert together == [task.evaluate(row[None], rng(1))["steps"][0] for row in weights]
    assert together != task.evaluate(weights, rng(2))["steps"].tolist()
    assert not task.deterministic


def test_a_tenth_of_the_steps_repeat():
    episodes = Episodes.draw(1000, rng(0))
    assert episodes.repeats.shape == (1000, 500)
    assert episodes.repeats.mean() == pytest.approx(0.1, abs=0.002)
    assert episodes.from_right.mean() == pytest.approx(0.5, abs=0.05)


@games
def test_the_chance_line_is_what_random_actions_score(game):
    task, random = arcade(game), rng(0)
    episodes, points = Episodes.draw(4000, random), []
    for from_right, repeats in zip(*episodes, strict=True):
        chosen = np.r_[0, random.integers(task.network.n_outputs, size=STEPS)]
        latest = np.maximum.accumulate(np.where(repeats, 0, np.arange(1, STEPS + 1)))
        points.append(replay(task.rules, from_right, chosen[latest]).points.sum())
    error = np.std(points) / np.sqrt(len(points))
    assert task.reference_lines["chance"] == pytest.approx(np.mean(points), abs=3 * error)


@games
def test_it_passes_the_checks_and_draws_an_episode(game, tmp_path):
    harness.check("arcade", game=game)
    task = arcade(game)
    task.draw(np.zeros(task.substrate.size), tmp_path)
    with Image.open(tmp_path / "episode.gif") as gif:
        assert gif.n_frames > 5


@pytest.mark.parametrize("params", [{"game": "pong"}, {"hidden": 0}, {"episodes": 0}])
def test_bad_parameters_name_the_key(params):
    with pytest.raises(harness.BadInput, match=next(iter(params))):
        harness.make_task("arcade", **params)
