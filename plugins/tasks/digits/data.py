"""The sequences, as their makers' package generates them. Nothing is downloaded."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import numpy as np

import harness
from harness import Array

POSITIONS, CLASSES = 40, 10


class Samples(NamedTuple):
    sequences: Array
    labels: Array


@contextmanager
def _global_generators_restored() -> Iterator[None]:
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


@cache
def samples(shuffled: bool) -> tuple[Samples, Samples]:
    """The 4,000 for training, and the 1,000 for testing."""
    with _global_generators_restored():  # the package seeds them
        from mnist1d.data import get_dataset_args, make_dataset

        settings = get_dataset_args()
        settings.shuffle_seq = shuffled
        data = make_dataset(settings)
    return (
        Samples(harness.as_float32(data["x"]), data["y"]),
        Samples(harness.as_float32(data["x_test"]), data["y_test"]),
    )
