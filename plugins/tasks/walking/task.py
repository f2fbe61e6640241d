"""The task: its parameters, substrate and metrics."""

from itertools import pairwise
from math import ceil
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, Literal

import numpy as np
import pydantic

import harness
from harness import Array, Metrics

from . import bullet, mujoco_world
from .controller import COLUMNS, UNSTABLE
from .robot import JOINTS, LEGS, TORSO_MASS
from .trial import DISTURBANCE, Trial, World, run_trial, synchrony

FINE_STEP = 0.001
_PREVIEW_TRIALS = 4
# Trials at the fine step are dear, so a test has one for this many others.
_TRIALS_PER_FINE = 16
# A champion stays up about this many times as long as the rest of its population.
_CHAMPION_COST = 4
# 2^(d²) overflows at 32 m.
_EXPONENTIAL_UP_TO = 30.0


def fitness(distance: Array) -> Array:
    """1 + 2^(d²), continued in proportion to d where it would soon overflow."""
    near = np.minimum(distance, _EXPONENTIAL_UP_TO)
    return np.asarray(1 + np.exp2(near**2) * np.maximum(distance / _EXPONENTIAL_UP_TO, 1))


class WalkingGait(harness.Task):
    """A four-legged robot walks as far as it can without falling.

    The score `distance` is how far from the start it ends, in metres, and `seconds` is how long it
    lasts. Gaits are chaotic, so a test is a mean over slightly disturbed starts. It also gives
    `distance_sd`, their spread; `distance_1ms`, the mean in steps of 1 ms; and `synchrony`, the
    share of the joints' motion that lies in its first principal component.
    """

    class Params(harness.Params):
        variant: Literal["original", "hardened"] = pydantic.Field(
            "original", description="The torso weighs 10 kg, or 100 kg if `hardened`."
        )
        lock_lateral: bool = pydantic.Field(
            False, description="Hold the lateral hip joints at 0, whatever the network says."
        )
        engine: Literal["pybullet", "mujoco"] = pydantic.Field(
            "pybullet", description="The physics engine. `mujoco` needs the extra of that name."
        )
        duration: float = pydantic.Field(6.0, ge=0.01, le=600, description="A trial's seconds.")
        time_step: float = pydantic.Field(
            0.004, ge=0.0001, le=0.01, description="Seconds for each step of physics and network."
        )
        trials: int = pydantic.Field(
            1,
            ge=1,
            le=1000,
            description="Trials for each network in evolution. One has the paper's exact start; "
            "more have fresh, slightly disturbed starts, which the batch shares.",
        )
        test_trials: int = pydantic.Field(
            48, ge=2, le=10_000, description="Slightly disturbed trials in a champion's test."
        )

    score = harness.Score("distance")

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        self.params = params
        (mujoco_world if params.engine == "mujoco" else bullet).library()
        self.deterministic = params.trials == 1
        self._preview_trials = min(_PREVIEW_TRIALS, params.test_trials)
        fine = _fine_trials(self._preview_trials) * params.time_step / FINE_STEP
        self.preview_cost = ceil(_CHAMPION_COST * (self._preview_trials + fine) / params.trials)
        layer = harness.grid(LEGS, COLUMNS)
        blocks = [
            harness.Block(target, layer, layer, source_layer=source, target_layer=target)
            for source, target in pairwise(("input", "hidden", "output"))
        ]
        self.substrate = harness.Substrate(blocks)
        self._worlds: dict[float, World] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_worlds": {}}

    def trial(
        self,
        weights: Array,
        time_step: float | None = None,
        record: bool = False,
        angles: Array | None = None,
    ) -> Trial:
        """One network's trial: by default at the task's time step, and from the exact start."""
        params = self.params
        time_step = time_step or params.time_step
        if time_step not in self._worlds:
            engine = mujoco_world.MujocoWorld if params.engine == "mujoco" else bullet.BulletWorld
            self._worlds[time_step] = engine(TORSO_MASS[params.variant], time_step)
        world = self._worlds[time_step]
        trial = run_trial(world, weights, params.duration, params.lock_lateral, record, angles)
        if trial.ending == UNSTABLE:
            # A blow-up can leave marks that a reset does not clear.
            del self._worlds[time_step]
        return trial

    def evaluate(self, weights: Array, rng: np.random.Generator) -> Metrics:
        starts = [None] if self.deterministic else _disturbed_starts(self.params.trials, rng)
        return _stacked(
            [_means([self.trial(network, angles=each) for each in starts]) for network in weights]
        )

    def test(self, weights: Array, rng: np.random.Generator) -> Metrics:
        starts = _disturbed_starts(self.params.test_trials, rng)
        return _stacked([self._measure(network, starts) for network in weights])

    def preview(self, weights: Array, rng: np.random.Generator) -> Metrics:
        starts = _disturbed_starts(self._preview_trials, rng)
        return _stacked([self._measure(network, starts) for network in weights])

    def _measure(self, network: Array, starts: list[Array]) -> dict[str, float]:
        trials, synchronies = [], []
        for angles in starts:
            trial = self.trial(network, record=True, angles=angles)
            synchronies.append(synchrony(trial.poses))
            # Many long trials' poses would fill the memory.
            trials.append(trial._replace(poses=np.empty(0)))
        metrics = _means(trials) | {
            "distance_sd": stdev(trial.distance for trial in trials),
            "synchrony": fmean(synchronies),
        }
        if self.params.time_step == FINE_STEP:
            metrics["distance_1ms"] = metrics["distance"]
        elif few := starts[: _fine_trials(len(starts))]:
            fine = [self.trial(network, FINE_STEP, angles=angles) for angles in few]
            metrics["distance_1ms"] = _means(fine)["distance"]
        return metrics

    def draw(self, weights: Array, folder: Path) -> None:
        from .film import write_gif

        poses = self.trial(weights, record=True).poses
        write_gif(poses, self.params.time_step, folder / "gait.gif")


def _fine_trials(trials: int) -> int:
    return ceil(trials / _TRIALS_PER_FINE) if trials >= _PREVIEW_TRIALS else 0


def _disturbed_starts(count: int, rng: np.random.Generator) -> list[Array]:
    return list(rng.uniform(-DISTURBANCE, DISTURBANCE, (count, JOINTS)))


def _means(trials: list[Trial]) -> dict[str, float]:
    return {
        "distance": fmean(trial.distance for trial in trials),
        "seconds": fmean(trial.seconds for trial in trials),
    }


def _stacked(networks: list[dict[str, float]]) -> Metrics:
    metrics = {name: np.array([each[name] for each in networks]) for name in networks[0]}
    return {"fitness": fitness(metrics["distance"])} | metrics
