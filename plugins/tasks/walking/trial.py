"""One network's trial, on any engine."""

from math import hypot
from typing import NamedTuple, Protocol

import numpy as np

import harness
from harness import Array

from .controller import FELL, STATE, UNSTABLE, WALKING, control
from .robot import FIRST_ANGLE, JOINTS, START_POSE, X, Y, Z

MAX_REVERSALS, STANDARD_SECONDS = 960, 6.0
# A disturbed trial starts with each joint up to this many radians from straight.
DISTURBANCE = 0.02


class World(Protocol):
    """The robot on an engine. `pose` is updated in place."""

    pose: Array
    time_step: float

    def reset(self) -> None:
        """Return to the start, forgetting every earlier trial."""

    def bend(self, angles: Array) -> None:
        """Just after a reset, put the joints at these angles."""

    def step(self, speeds: Array) -> None:
        """Advance by one time step, with the motors aiming for these speeds."""

    def failed(self) -> bool:
        """Whether the engine has reported trouble since the reset."""


class Trial(NamedTuple):
    """`poses` is `(steps + 1, POSE_SIZE)` if they were recorded, and else empty."""

    distance: float
    seconds: float
    ending: int
    poses: Array


def run_trial(
    world: World,
    weights: Array,
    duration: float,
    lock_lateral: bool,
    record: bool = False,
    angles: Array | None = None,
) -> Trial:
    """The joints start at `angles`, or else straight."""
    states = np.zeros(1, STATE)
    states["weights"] = harness.as_float32(weights).reshape(STATE["weights"].shape)
    states["position"] = START_POSE[: Z + 1]
    states["time_step"] = world.time_step
    states["lock_lateral"] = lock_lateral
    # Otherwise the clock's own rhythm would end every long trial.
    states["max_reversals"] = MAX_REVERSALS * max(1.0, duration / STANDARD_SECONDS)

    world.reset()
    if angles is not None:
        world.bend(angles)
    pose, step, speeds = world.pose, world.step, np.zeros(JOINTS)
    poses = [pose.copy()] if record else []
    ending, steps, limit = control(states, pose, speeds), 0, round(duration / world.time_step)
    while ending == WALKING and steps < limit:
        step(speeds)
        steps += 1
        ending = control(states, pose, speeds)
        if record and ending != UNSTABLE:
            poses.append(pose.copy())
    if world.failed():
        ending = UNSTABLE
    distance = hypot(pose[X], pose[Y]) if ending in (WALKING, FELL) else 0.0
    return Trial(distance, steps * world.time_step, ending, np.array(poses))


def synchrony(poses: Array) -> float:
    """The first principal component's share of the joints' motion; 0 if they do not move."""
    angles = poses[:, FIRST_ANGLE:] - poses[:, FIRST_ANGLE:].mean(axis=0)
    variances = np.linalg.eigvalsh(angles.T @ angles / len(angles))
    # Joints that only straighten from a disturbed start do so in step, and that is no gait.
    is_moving = variances[-1] > DISTURBANCE**2
    return float(min(variances[-1] / variances.sum(), 1.0)) if is_moving else 0.0
