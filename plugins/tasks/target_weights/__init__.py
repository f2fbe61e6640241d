"""Tasks that ask for one given weight matrix, so that they test an encoding and nothing else."""

import harness

from .generated import Bisection, Noise
from .given import GivenMatrix


@harness.hookimpl
def harness_tasks() -> dict[str, type[harness.Task]]:
    return {
        "target-weights": GivenMatrix,
        "target-weights-bisection": Bisection,
        "target-weights-noise": Noise,
    }
