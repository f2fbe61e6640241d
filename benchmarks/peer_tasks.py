"""The paper's tasks, scored in float32 NumPy over the whole population at once."""

from collections.abc import Callable

import numpy as np
from harness_plugins.tasks.line_following import robots
from harness_plugins.tasks.line_following.field import SIDE
from harness_plugins.tasks.line_following.task import LineFollowing
from harness_plugins.tasks.visual.task import VisualDiscrimination

import harness
from harness import Array

Scorer = Callable[[Array, np.random.Generator], Array]
"""From `(n, connections)` weights to their fitness."""


def numpy_scorer(task: harness.Task) -> Scorer:
    return _visual(task) if isinstance(task, VisualDiscrimination) else _matching(task)


def _matching(task: harness.Task) -> Scorer:
    target = np.array(task.target, np.float32)

    def score(weights: Array, rng: np.random.Generator) -> Array:
        difference = weights - target
        return np.asarray(1 / (1 + np.einsum("ij,ij->i", difference, difference)))

    return score


def _visual(task: VisualDiscrimination) -> Scorer:
    scene, cells = task.scene, task.scene.size**2
    places = scene.locate(np.arange(cells))
    misses = np.linalg.norm(places[:, None] + scene.middle - places, axis=-1)
    # Row `corner` is the image of a shape that stands there.
    targets, distractors = (
        np.sum([np.eye(cells, k=int(cell), dtype=np.float32) for cell in scene.lit_cells(shape)], 0)
        for shape in (scene.target, scene.distractor)
    )

    def score(weights: Array, rng: np.random.Generator) -> Array:
        trials = scene.sample(len(weights), task.params.trials, rng)
        images = targets[trials.targets]
        images += distractors[trials.distractors]
        answers = (images @ weights.reshape(-1, cells, cells)).argmax(axis=-1)
        return np.asarray(1 / (1 + misses[trials.targets, answers].mean(axis=1)))

    return score


class NumpyLineFollowing(LineFollowing):
    """Every robot takes each step at once, with positions as complex numbers. Body steering."""

    def drive(self, weights: Array, every: int = 1, starts: Array | None = None) -> robots.Journeys:
        count, sensors = len(weights), robots.SENSORS
        matrices = np.asarray(weights, np.float32).reshape(count, -1, robots.TOP)
        is_recurrent = matrices.shape[1] > 1 + sensors
        # One look-up serves the sensors and the centre, with a border for what lies outside.
        images = np.stack([self.observation, self.friction])
        pixels = np.pad(images, [(0, 0), (1, 1), (1, 1)], constant_values=1).ravel()
        side = SIDE + 2
        first_pixel = np.array([0] * sensors + [side * side], np.int32)
        rays = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, robots.RAYS))
        reach = np.append(np.outer([6, 15, 24], rays), 0).astype(np.complex64)

        x, y, angle = (self._exact_start.repeat(count, 0) if starts is None else starts).T
        position, heading = (x + 1j * y).astype(np.complex64), angle.astype(np.float32)
        ahead, velocity = np.zeros((2, count), np.complex64)
        spin, on_road = np.zeros((2, count), np.float32)
        inputs = np.zeros((count, 1, matrices.shape[1]), np.float32)
        inputs[..., 0] = 1
        poses, damping = [], 0.3**0.02
        for step in range(robots.STEPS):
            ahead.real, ahead.imag = np.cos(heading), np.sin(heading)
            points = (ahead[:, None] * reach + (position + (1 + 1j))[:, None]).view(np.float32)
            cells = points.clip(0, side - 1, out=points).astype(np.int32)
            seen = pixels.take(cells[:, 1::2] * side + cells[:, ::2] + first_pixel)
            inputs[:, 0, 1 : 1 + sensors], ground = seen[:, :sensors], seen[:, sensors]
            top = np.tanh(inputs @ matrices)[:, 0]
            if is_recurrent:
                inputs[:, 0, 1 + sensors :] = top
            left, right = top[:, 5], top[:, 3]
            speed = (velocity * ahead.conj()).real + (left + right) * (10 / 12.8)
            velocity = ahead * (speed * (1 - 0.3 * ground))
            spin = 0.9 * (spin + (left - right) * (40 / (12.8 * 128 / 12)))
            position, heading = position + 0.02 * velocity, heading + 0.02 * spin
            velocity *= damping
            spin *= damping
            on_road += ground < 0.5
            if step % every == 0:
                poses.append((position.real, position.imag, heading))
        return robots.Journeys(np.array(poses, float).transpose(2, 0, 1), on_road / robots.STEPS)
