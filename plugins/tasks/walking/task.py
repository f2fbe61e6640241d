"""The task: its parameters, substrate and metrics."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pydantic

import harness
from harness import Array, Metrics

from .bullet import BulletWorld
from .controller import COLUMNS, UNSTABLE
from .mujoco_world import MujocoWorld
from .robot import LEGS, TORSO_MASS
from .trial import Trial, World, run_trial, synchrony

FINE_STEP = 0.001
# 2^(d²) overflows at 32 m.
_EXPONENTIAL_UP_TO = 30.0


def fitness(distance: Array) -> Array:
    """1 + 2^(d²), continued in proportion to d where it would soon overflow."""
    near = np.minimum(distance, _EXPONENTIAL_UP_TO)
    return np.asarray(1 + np.exp2(near**2) * np.maximum(distance / _EXPONENTIAL_UP_TO, 1))


class WalkingGait(harness.Task):
    """A four-legged robot walks as far as it can without falling.

    The score `distance` is how far from the start it ends, in metres, and `seconds` is how long it
    lasts. Champions also get `distance_1ms`, the same trial in steps of 1 ms, and `synchrony`, the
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

        @pydantic.field_validator("engine")
        @classmethod
        def _check_installed(cls, engine: str) -> str:
            if engine == "mujoco" and find_spec("mujoco") is None:
                raise ValueError(
                    "MuJoCo is not installed; it comes with the extra 'mujoco': pip install mujoco"
                )
            return engine

    score = harness.Score("distance")
    deterministic = True

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        self.params = params
        layer = harness.grid(LEGS, COLUMNS)
        blocks = [harness.Block(name, layer, layer) for name in ("hidden", "output")]
        self.substrate = harness.Substrate(blocks)
        self._worlds: dict[float, World] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_worlds": {}}

    def trial(self, weights: Array, time_step: float | None = None, record: bool = False) -> Trial:
        """One network's trial, at the task's time step unless another is given."""
        params = self.params
        time_step = time_step or params.time_step
        if time_step not in self._worlds:
            engine = MujocoWorld if params.engine == "mujoco" else BulletWorld
            self._worlds[time_step] = engine(TORSO_MASS[params.variant], time_step)
        world = self._worlds[time_step]
        trial = run_trial(world, weights, params.duration, params.lock_lateral, record)
        if trial.ending == UNSTABLE:
            # A blow-up can leave marks that a reset does not clear.
            del self._worlds[time_step]
        return trial

    def evaluate(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return _metrics([self.trial(network) for network in weights])

    def test(self, weights: Array, rng: np.random.Generator) -> Metrics:
        trials = fine = [self.trial(network, record=True) for network in weights]
        if self.params.time_step != FINE_STEP:
            fine = [self.trial(network, FINE_STEP) for network in weights]
        return _metrics(trials) | {
            "distance_1ms": np.array([trial.distance for trial in fine]),
            "synchrony": np.array([synchrony(trial.poses) for trial in trials]),
        }

    def draw(self, weights: Array, folder: Path) -> None:
        from .film import write_gif

        poses = self.trial(weights, record=True).poses
        write_gif(poses, self.params.time_step, folder / "gait.gif")


def _metrics(trials: list[Trial]) -> dict[str, Array]:
    distance = np.array([trial.distance for trial in trials])
    seconds = np.array([trial.seconds for trial in trials])
    return {"fitness": fitness(distance), "distance": distance, "seconds": seconds}
