"""The gait's time outside PyBullet's solver, and MuJoCo beside PyBullet."""

import time
from functools import partial
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
from harness_plugins.tasks.walking import bullet
from measuring import cpu_seconds, figure, print_header, print_row

import harness
from harness import Array

POPULATION, GENERATIONS, ROUNDS = 12, 4, 3


def _evolved(task: harness.Task) -> Array:
    encoding = harness.make_encoding("hyperneat", task, POPULATION, preset="gait")
    for _ in range(GENERATIONS):
        encoding.tell(task.evaluate(encoding.ask(), np.random.default_rng(0))["fitness"])
    return encoding.ask().copy()


def _cost_of_step(task: Any, networks: Array) -> float:
    """The engines end a trial at different moments, so they are compared by the step."""
    start = time.process_time()
    simulated = sum(task.trial(network).seconds for network in networks)
    return float((time.process_time() - start) * task.params.time_step / simulated)


def _share_outside(task: Any, networks: Array) -> float:
    step, inside = bullet.library().stepSimulation, 0.0

    def timed_step(client: int) -> None:
        nonlocal inside
        start = time.process_time()
        step(client)
        inside += time.process_time() - start

    with patch.object(bullet.library(), "stepSimulation", timed_step):
        total = cpu_seconds(partial(task.evaluate, networks, None))
    return 1 - inside / total


def print_gait() -> None:
    print_header(
        "Torso",
        "PyBullet, µs a step",
        "Outside `stepSimulation`",
        "MuJoCo, µs a step",
        "Gain",
    )
    for variant, torso in (("original", "10 kg"), ("hardened", "100 kg")):
        tasks = [
            harness.make_task("walking-gait", variant=variant, engine=engine)
            for engine in ("pybullet", "mujoco")
        ]
        networks = _evolved(tasks[1])
        _cost_of_step(tasks[0], networks[:1])  # builds the world
        rounds = [[_cost_of_step(task, networks) for task in tasks] for _ in range(ROUNDS)]
        slow, fast = np.median(rounds, axis=0) * 1e6
        gain = median(pybullet / mujoco for pybullet, mujoco in rounds)
        outside = _share_outside(tasks[0], networks)
        print_row(
            torso,
            figure(slow),
            f"{outside:.1%}",
            figure(fast),
            f"{gain:.1f}×",
        )
