"""One control step, the same on both engines: judge the pose, sense it, run the network."""

from math import asin, atan2, cos, hypot, isfinite, pi, sin
from typing import Any

import numpy as np

import harness
from harness import Array, approx

from .robot import (
    FIRST_ANGLE,
    FORE_AFT,
    HIP_STOP,
    HIPS,
    JOINTS,
    KNEE,
    LATERAL,
    LEG_JOINTS,
    LEGS,
    LENGTH,
    QW,
    QX,
    QY,
    QZ,
    RADIUS,
    TORSO_SIZE,
    X,
    Y,
    Z,
)

COLUMNS = 5
NODES = LEGS * COLUMNS
TOUCH_COLUMN, BODY_COLUMN = 3, 4
ROLL, PITCH, YAW, CLOCK = range(BODY_COLUMN, NODES, COLUMNS)
INPUT, HIDDEN, OUTPUT = range(3)

CLOCK_SECONDS = 0.05
MOTOR_GAIN = 2.0
HYSTERESIS = 0.01
# A resting foot hovers or sinks by a solver's tolerance.
TOUCH_HEIGHT = 0.0005
# Many times what the legs can give, in metres a second.
IMPOSSIBLE_SPEED = 20.0

WALKING, FELL, JITTERED, UNSTABLE = range(4)

# One record rather than a named tuple, which would cost more to pass than the step does to run.
STATE = np.dtype(
    [
        ("weights", np.float32, (2, NODES, NODES)),
        ("nodes", np.float32, (3, NODES)),
        ("time_step", np.float64),
        ("lock_lateral", np.int64),
        ("max_reversals", np.int64),
        ("steps", np.int64),
        ("reversals", np.int64),
        ("position", np.float64, 3),
        ("direction", np.float64, JOINTS),
        ("extreme", np.float64, JOINTS),
    ],
    align=True,
)


@harness.inline
def upward(pose: Array) -> tuple[float, float, float]:
    """The world's up, in the torso's frame."""
    w, x, y, z = pose[QW], pose[QX], pose[QY], pose[QZ]
    return 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)


@harness.inline
def feel_ground(pose: Array, inputs: Array) -> bool:
    """Set the touch inputs, and say whether anything but a shin is on the ground.

    The ground is flat, so heights say it all, at less cost than asking an engine for contacts.
    """
    up_x, up_y, up_z = upward(pose)
    tilt = abs(up_x) * TORSO_SIZE[X] + abs(up_y) * TORSO_SIZE[Y] + abs(up_z) * TORSO_SIZE[Z]
    lowest = pose[Z] - tilt / 2
    for leg in range(LEGS):
        first = FIRST_ANGLE + leg * LEG_JOINTS
        swing, splay, bend = pose[first + FORE_AFT], pose[first + LATERAL], pose[first + KNEE]
        # The rise of a unit length along the thigh, and square to it in the knee's plane.
        along = cos(splay) * (up_x * sin(swing) - up_z * cos(swing)) - sin(splay) * up_y
        ahead = up_x * cos(swing) + up_z * sin(swing)
        hip = pose[Z] + up_x * HIPS[leg][X] + up_y * HIPS[leg][Y] - RADIUS
        knee = hip + LENGTH * along
        foot = knee + LENGTH * (cos(bend) * along + sin(bend) * ahead)
        inputs[leg * COLUMNS + TOUCH_COLUMN] = foot < TOUCH_HEIGHT
        lowest = min(lowest, hip, knee)
    return bool(lowest < TOUCH_HEIGHT)


@harness.inline
def sense_posture(pose: Array, seconds: float, inputs: Array) -> None:
    for leg in range(LEGS):
        for joint in range(LEG_JOINTS):
            inputs[leg * COLUMNS + joint] = pose[FIRST_ANGLE + leg * LEG_JOINTS + joint]
    up_x, up_y, up_z = upward(pose)
    w, x, y, z = pose[QW], pose[QX], pose[QY], pose[QZ]
    inputs[ROLL] = atan2(up_y, up_z)
    inputs[PITCH] = asin(max(-1.0, min(1.0, -up_x)))
    inputs[YAW] = atan2(2 * (x * y + w * z), 1 - 2 * (y * y + z * z))
    inputs[CLOCK] = pi * sin(seconds / CLOCK_SECONDS)


@harness.inline
def count_reversals(pose: Array, direction: Array, extreme: Array) -> int:
    """How many joints have just turned back from the furthest angle of their present swing."""
    count = 0
    for joint in range(JOINTS):
        angle = pose[FIRST_ANGLE + joint]
        moved = angle - extreme[joint]
        if moved * direction[joint] > 0:
            extreme[joint] = angle
        elif abs(moved) > HYSTERESIS:
            count += direction[joint] != 0
            direction[joint] = 1.0 if moved > 0 else -1.0
            extreme[joint] = angle
    return count


@harness.inline
def propagate(weights: Array, nodes: Array) -> None:
    """Fill the hidden and output layers of `nodes`. 2 / (1 + e^-x) - 1 is tanh(x / 2)."""
    for layer in range(HIDDEN, OUTPUT + 1):
        for target in range(NODES):
            total = np.float32(0)
            for source in range(NODES):
                total += nodes[layer - 1, source] * weights[layer - 1, source, target]
            nodes[layer, target] = approx.tanh(total * np.float32(0.5))


@harness.inline
def speed_to_stop(room: float, time_step: float) -> float:
    """A motor must halt at its joint's stop itself, or PyBullet's solver lets it push through."""
    return room / time_step if room > 0 else MOTOR_GAIN * room


@harness.kernel
def control(states: Any, pose: Array, speeds: Array) -> int:
    """Say how the trial stands at this pose, and write the motors' `speeds`, `(JOINTS,)`.

    `states` holds one `STATE`, which starts as zeros but for its settings and position.
    """
    state = states[0]
    last = state.position
    moved = hypot(hypot(pose[X] - last[X], pose[Y] - last[Y]), pose[Z] - last[Z])
    if not isfinite(pose.sum()) or moved > IMPOSSIBLE_SPEED * state.time_step:
        return UNSTABLE
    last[X], last[Y], last[Z] = pose[X], pose[Y], pose[Z]
    state.reversals += count_reversals(pose, state.direction, state.extreme)
    if state.reversals >= state.max_reversals:
        return JITTERED
    if feel_ground(pose, state.nodes[INPUT]):
        return FELL

    sense_posture(pose, state.steps * state.time_step, state.nodes[INPUT])
    propagate(state.weights, state.nodes)
    for leg in range(LEGS):
        for joint in range(LEG_JOINTS):
            locked = state.lock_lateral and joint == LATERAL
            target = 0.0 if locked else pi * state.nodes[OUTPUT, leg * COLUMNS + 2 * joint]
            angle = pose[FIRST_ANGLE + leg * LEG_JOINTS + joint]
            speed = MOTOR_GAIN * (target - angle)
            if joint == FORE_AFT:
                speed = min(speed, speed_to_stop(HIP_STOP - angle, state.time_step))
                speed = max(speed, -speed_to_stop(HIP_STOP + angle, state.time_step))
            speeds[leg * LEG_JOINTS + joint] = speed
    state.steps += 1
    return WALKING
