"""The checks of an optimiser: most are an encoding's, with genes that are the weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from harness.api.arrays import Array
from harness.api.substrate import Block, Substrate, grid
from harness.api.vector import VectorEncoding
from harness.engine.scoring import ContractError

from . import encodings, genomes
from .encodings import SAME_SEED, SHAPES, with_noise_too
from .outcomes import Check, case
from .trials import Subject

_LENGTHS = (1, 2, 81, 1000)


class Genes(VectorEncoding):
    @classmethod
    def dimension(cls, params: Any, substrate: Substrate) -> int:
        return substrate.size

    @classmethod
    def decode(cls, params: Any, vectors: Array, substrate: Substrate) -> Array:
        return vectors


def _with_length(length: int) -> Substrate:
    return Substrate([Block("genes", grid(length), grid(1))])


def shapes(subject: Subject) -> str:
    for length in _LENGTHS:
        with case(f"on vectors of length {length}"):
            substrate = _with_length(length)
            genomes.recommended(subject.run(substrate, generations=4).encoding, substrate)
    return f"vectors of length {', '.join(map(str, _LENGTHS))}"


def climbs(subject: Subject) -> str | None:
    def closeness_reached(sign: int) -> float:
        trial = subject.run(_with_length(4), fitness=lambda near: sign * near, generations=30)
        later = np.concatenate(trial.asked[len(trial.asked) // 2 :])
        return float(trial.task.test(later, np.random.default_rng(0))["closeness"].mean())

    sought, shunned = closeness_reached(1), closeness_reached(-1)
    if shunned > 1.1 * sought:
        raise ContractError("it moves towards lower fitness")
    return None if sought > shunned else "but it does not move towards higher fitness either"


_OF_ENCODINGS = (SHAPES, encodings.EXPORTS, encodings.LOOKING, encodings.PICTURE)
*_SHARED, _SPEED = (check for check in encodings.CHECKS if check.name not in _OF_ENCODINGS)
CHECKS = [
    Check(
        SHAPES,
        with_noise_too(shapes),
        "return finite floats of shape (n, len(start)) from ask, for a start of any length, and "
        "one such vector or None from recommend.",
    ),
    *_SHARED,
    Check(
        "higher fitness is better",
        climbs,
        "keep the rows with the highest fitness. Negate it for a library that minimises.",
        SAME_SEED,
    ),
    replace(_SPEED, advice="work on the whole batch with NumPy, or with a @harness.kernel."),
]
