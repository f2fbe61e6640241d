"""A GIF of recorded poses. PyBullet's CPU renderer draws the robot, and NumPy the floor."""

from math import hypot
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from harness import Array

from . import robot
from .bullet import Scene
from .robot import X, Y

WIDTH, HEIGHT = 360, 240
FRAME_SECONDS, LAST_FRAME_SECONDS, LONGEST_SECONDS = 0.08, 0.8, 6.0
TILE = 0.25
# Both are relative to the point on the floor under the torso.
_EYE, _FOCUS = np.array([0.55, -1.15, 0.62]), np.array([0, 0, 0.13])
_TILE_COLOURS = np.array([(238, 238, 234), (208, 212, 214), (178, 178, 176), (156, 159, 161)], "u1")


class Camera(Scene):
    """Follows the torso over the floor, without turning."""

    def __init__(self) -> None:
        super().__init__(robot.urdf(torso_mass=1, visible=True))
        self.view = self.bullet.computeViewMatrix(_EYE, _FOCUS, (0, 0, 1))
        self.lens = self.bullet.computeProjectionMatrixFOV(26, WIDTH / HEIGHT, 0.1, 10)
        self.floor_x, self.floor_y = self._floor_points()

    def _floor_points(self) -> Array:
        """Where each pixel's ray meets the floor, `(2, HEIGHT, WIDTH)`."""
        across, down = np.meshgrid(np.linspace(-1, 1, WIDTH), np.linspace(1, -1, HEIGHT))
        screen = np.stack([across, down, 0 * down, 0 * down + 1], axis=-1)
        # These matrices are column-major, so they multiply from the right.
        seen = screen @ np.linalg.inv(np.reshape(self.view, (4, 4)) @ np.reshape(self.lens, (4, 4)))
        rays = seen[..., :3] / seen[..., 3:] - _EYE
        points = _EYE[:2] - rays[..., :2] * _EYE[2] / rays[..., 2:]
        return np.ascontiguousarray(np.moveaxis(points, -1, 0), np.float32)

    def _floor(self, pose: Array) -> Array:
        """Tiles that slide past, and the torso's shadow, which shows a hop."""
        x, y = self.floor_x, self.floor_y
        dark = (np.floor((x + pose[X]) / TILE) + np.floor((y + pose[Y]) / TILE)).astype(int) & 1
        quaternion = pose[[robot.QX, robot.QY, robot.QZ, robot.QW]]
        *_, yaw = self.bullet.getEulerFromQuaternion(quaternion)
        turned = (x + 1j * y) * complex(np.exp(-1j * yaw))
        length, width, _ = robot.TORSO_SIZE
        shaded = (abs(turned.real) < length / 2) & (abs(turned.imag) < width / 2)
        return np.asarray(np.take(_TILE_COLOURS, dark + 2 * shaded, axis=0))

    def shoot(self, pose: Array, seconds: float) -> Image.Image:
        centred = pose.copy()
        centred[[X, Y]] = 0
        self.place(centred)
        *_, colours, _, bodies = self.bullet.getCameraImage(
            WIDTH,
            HEIGHT,
            self.view,
            self.lens,
            lightDirection=(1, -2, 3),
            renderer=self.bullet.ER_TINY_RENDERER,
            physicsClientId=self.client,
        )
        pixels = self._floor(pose)
        covered = np.reshape(bodies, (HEIGHT, WIDTH)) >= 0
        pixels[covered] = np.asarray(colours, np.uint8).reshape(HEIGHT, WIDTH, 4)[covered, :3]
        frame = Image.fromarray(pixels)
        caption = f"{seconds:.2f} s   {hypot(pose[X], pose[Y]):.2f} m"
        ImageDraw.Draw(frame).text((6, 4), caption, fill="black")
        return frame.quantize(48, Image.Quantize.FASTOCTREE)


def write_gif(poses: Array, time_step: float, path: Path) -> None:
    """The first seconds of `(steps + 1, POSE_SIZE)` poses, in real time."""
    camera = Camera()
    end = min(len(poses) - 1, round(LONGEST_SECONDS / time_step))
    steps = [*range(0, end, round(FRAME_SECONDS / time_step)), end]
    first, *rest = (camera.shoot(poses[step], step * time_step) for step in steps)
    durations = [1000 * FRAME_SECONDS] * len(rest) + [1000 * LAST_FRAME_SECONDS]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)
