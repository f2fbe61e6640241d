"""The kernel that drives robots.

One robot's steps each wait for the last, so a fleet of them moves together, one in each lane of the
processor's vectors. A fleet is always full: a robot meets the same instructions in any batch.
"""

from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array, approx

from .field import SIDE

f32 = np.float32

STEPS = 3000
RINGS, RAYS, TOP = 3, 5, 9
SENSORS = RINGS * RAYS
# Rows of a network's weights, which are `(sources, TOP)`.
_BIAS, _FIRST_SENSOR, _FIRST_TOP, _SOURCES = 0, 1, 1 + SENSORS, 1 + SENSORS + TOP
_LEFT, _RIGHT = 5, 3

_RADII = (f32(6), f32(15), f32(24))
_HALF_ROOT_2 = f32(0.5**0.5)
_TIME_STEP = f32(0.02)
_MASS, _MOMENT = 12.8, 12.8 * 128 / 12
_THRUST, _TORQUE = f32(10 / _MASS), f32(40 / _MOMENT)
_OFF_ROAD_DRAG, _SPIN_KEPT, _DAMPING = f32(0.3), f32(0.9), f32(0.3**0.02)
# Motion that dies away stops here, short of the denormals, which are slow.
_AT_REST = f32(1e-15)
_ROAD_BELOW = f32(0.5)
_OUTSIDE = SIDE * SIDE

_LANES = 16
# A record's arrays have fixed shapes and cannot overlap, so loops over them need no checks.
_FLEET = np.dtype(
    [
        ("weights", f32, (TOP, _SOURCES, _LANES)),
        ("sensed", f32, (SENSORS, _LANES)),
        ("top", f32, (TOP, _LANES)),
        ("summed", f32, (TOP, _LANES)),
        ("sensor_pixels", np.uint32, (SENSORS, _LANES)),
        ("pixel", np.uint32, (_LANES,)),
        *[
            (name, f32, (_LANES,))
            for name in ("x", "y", "heading", "cos", "sin", "vx", "vy", "spin", "ground", "on_road")
        ],
    ]
)


class World(NamedTuple):
    """Flat images, each followed by the value outside it, and the rules of a trial."""

    friction: Array
    observation: Array
    world_steering: bool

    @classmethod
    def of(cls, friction: Array, observation: Array, steering: str) -> "World":
        flat = [np.append(image, f32(1)) for image in (friction, observation)]
        return cls(flat[0], flat[1], steering == "world")


class Journeys(NamedTuple):
    """x, y and heading after some steps, `(robots, poses, 3)`, and the share spent on the road."""

    poses: Array
    on_road: Array


@harness.inline
def _pixel(x: Any, y: Any) -> Any:
    inside = (x >= 0) & (x < f32(SIDE)) & (y >= 0) & (y < f32(SIDE))
    return np.int32(y) * SIDE + np.int32(x) if inside else _OUTSIDE


@harness.inline
def _sense(fleet: Any, friction: Array, observation: Array) -> None:
    for lane in range(_LANES):
        fleet.cos[lane] = approx.sin(fleet.heading[lane] + f32(np.pi / 2))
        fleet.sin[lane] = approx.sin(fleet.heading[lane])
        fleet.pixel[lane] = _pixel(fleet.x[lane], fleet.y[lane])
    for ring in range(RINGS):
        for lane in range(_LANES):
            x, y = fleet.x[lane], fleet.y[lane]
            dx, dy = _RADII[ring] * fleet.cos[lane], _RADII[ring] * fleet.sin[lane]
            # The same reach, turned by 45 degrees.
            ex, ey = _HALF_ROOT_2 * (dx - dy), _HALF_ROOT_2 * (dx + dy)
            fleet.sensor_pixels[ring * RAYS, lane] = _pixel(x + dy, y - dx)
            fleet.sensor_pixels[ring * RAYS + 1, lane] = _pixel(x + ey, y - ex)
            fleet.sensor_pixels[ring * RAYS + 2, lane] = _pixel(x + dx, y + dy)
            fleet.sensor_pixels[ring * RAYS + 3, lane] = _pixel(x + ex, y + ey)
            fleet.sensor_pixels[ring * RAYS + 4, lane] = _pixel(x - dy, y + dx)
    for sensor in range(SENSORS):
        for lane in range(_LANES):
            fleet.sensed[sensor, lane] = observation[fleet.sensor_pixels[sensor, lane]]
    for lane in range(_LANES):
        fleet.ground[lane] = friction[fleet.pixel[lane]]


@harness.inline
def _think(fleet: Any, recurrent: bool) -> None:
    for node in range(TOP):
        # Without recurrence, only the wheels have any effect.
        if recurrent or node in (_LEFT, _RIGHT):
            for lane in range(_LANES):
                seen, remembered = fleet.weights[node, _BIAS, lane], f32(0)
                for k in range(SENSORS):
                    seen += fleet.weights[node, _FIRST_SENSOR + k, lane] * fleet.sensed[k, lane]
                for k in range(TOP):
                    remembered += fleet.weights[node, _FIRST_TOP + k, lane] * fleet.top[k, lane]
                fleet.summed[node, lane] = seen + remembered
    for node in range(TOP):
        if recurrent or node in (_LEFT, _RIGHT):
            for lane in range(_LANES):
                fleet.top[node, lane] = approx.tanh(fleet.summed[node, lane])


@harness.inline
def _settle(motion: Any) -> Any:
    return f32(0) if abs(motion) < _AT_REST else motion


@harness.inline
def _move(fleet: Any, world_steering: bool) -> None:
    for lane in range(_LANES):
        left, right = fleet.top[_LEFT, lane], fleet.top[_RIGHT, lane]
        cos, sin, ground = fleet.cos[lane], fleet.sin[lane], fleet.ground[lane]
        speed = fleet.vx[lane] * cos + fleet.vy[lane] * sin + _THRUST * (left + right)
        speed = _settle(speed * (f32(1) - _OFF_ROAD_DRAG * ground))
        torque = _TORQUE * (left - right) * (cos if world_steering else f32(1))
        spin = _settle(_SPIN_KEPT * (fleet.spin[lane] + torque))
        fleet.x[lane] += _TIME_STEP * speed * cos
        fleet.y[lane] += _TIME_STEP * speed * sin
        fleet.heading[lane] += _TIME_STEP * spin
        fleet.vx[lane], fleet.vy[lane] = _DAMPING * speed * cos, _DAMPING * speed * sin
        fleet.spin[lane] = _DAMPING * spin
        fleet.on_road[lane] += f32(1) if ground < _ROAD_BELOW else f32(0)


@harness.kernel
def _drive(fleets: Array, world: World, recurrent: bool, every: int, poses: Array) -> None:
    friction, observation, world_steering = world
    for number in range(len(fleets)):
        fleet = fleets[number]
        for pose in range(poses.shape[2]):
            for step in range(every):
                _sense(fleet, friction, observation)
                _think(fleet, recurrent)
                _move(fleet, world_steering)
                if step == 0:
                    for lane in range(_LANES):
                        poses[number, lane, pose, 0] = fleet.x[lane]
                        poses[number, lane, pose, 1] = fleet.y[lane]
                        poses[number, lane, pose, 2] = fleet.heading[lane]


def drive(weights: Array, starts: Array, world: World, every: int) -> Journeys:
    """One trial for each network, with its poses after steps 0, `every`, and so on.

    `weights` is `(robots, sources, TOP)`: the bias, the sensors and, if recurrent, the top layer.
    `starts` is `(robots, 3)`: x, y and heading.
    """
    robots, sources, _ = weights.shape
    fleets = harness.aligned(-(-robots // _LANES), _FLEET)
    fleets.view(np.uint8)[:] = 0
    padded = np.zeros((len(fleets) * _LANES, _SOURCES, TOP), f32)
    padded[:robots, :sources] = weights
    fleets["weights"] = padded.reshape(-1, _LANES, _SOURCES, TOP).transpose(0, 3, 2, 1)
    lanes = np.resize(starts, (len(fleets), _LANES, 3))
    fleets["x"], fleets["y"], fleets["heading"] = np.moveaxis(lanes, -1, 0)
    poses = np.empty((len(fleets), _LANES, STEPS // every, 3))
    _drive(fleets, world, sources == _SOURCES, every, poses)
    on_road = fleets["on_road"].ravel()[:robots].astype(np.float64) / STEPS
    return Journeys(poses.reshape(-1, *poses.shape[2:])[:robots], on_road)
