"""The benchmarks' peers compute what we compute."""

import importlib
from pathlib import Path

import pytest

import harness


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module


@pytest.mark.parametrize("name", ["target-weights-noise", "visual-discrimination"])
@pytest.mark.parametrize(
    ("encoding", "settings", "peer"),
    [
        ("hyperneat", {"add_node": 0.5}, "NeatPython"),
        ("wavelet", {"add_wavelet": 0.5, "preset": "coded"}, "Deap"),
        ("wavelet", {"add_wavelet": 0.5, "preset": "coded"}, "BatchedDeap"),
    ],
)
def test_a_peer_agrees_on_the_genomes_that_it_takes_over(load, name, encoding, settings, peer):
    task = harness.make_task(name)
    ours = load("peers").start(encoding, task, 20, 0, **settings)
    for _ in range(6):
        ours.step(task)
    weights = ours.encoding.ask()
    genomes = [ours.encoding.export(index) for index in range(20)]
    theirs = getattr(load("peer_encodings"), peer)(task, genomes, {})
    check_peer = load("agreement").check_peer

    check_peer(theirs, weights)
    theirs.generation()
    with pytest.raises(AssertionError, match="weights"):
        check_peer(theirs, weights)


def test_numpy_robots_drive_as_ours_do(load):
    peer, check_robots = load("peer_tasks").NumpyLineFollowing, load("agreement").check_robots
    check_robots(harness.make_task("line-following"), harness.make_task(peer))
    task = harness.make_task(peer)
    assert load("peers").start("wavelet", task, 4, 0).step(task)
    with pytest.raises(AssertionError, match="poses"):
        check_robots(harness.make_task("line-following", steering="world"), harness.make_task(peer))
