"""A run's random streams."""

import random
from enum import IntEnum
from typing import Any

import numpy as np


class Stream(IntEnum):
    """Independent uses of a seed, so that all methods meet the same instance and test."""

    INSTANCE = 0
    ENCODING = 1
    TRIALS = 2
    TEST = 3
    GLOBALS = 4
    SCRAMBLE = 5

    def rng(self, seed: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(self),)))


def global_generators() -> Any:
    return random.getstate(), np.random.get_state()  # noqa: NPY002


def set_global_generators(state: Any) -> None:
    random.setstate(state[0])
    np.random.set_state(state[1])  # noqa: NPY002


class OwnRandom:
    """A private, picklable state for libraries that draw from the global `random` module.

    Inside `with`, that module draws from this state. Afterwards it is as it was before.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._state = random.Random(int(rng.integers(2**63))).getstate()

    def _swap(self) -> None:
        current = random.getstate()
        random.setstate(self._state)
        self._state = current

    def __enter__(self) -> None:
        self._swap()

    def __exit__(self, *error: object) -> None:
        self._swap()
