"""A run's curves as a file, and which of their generations go to MLflow."""

import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np

from harness.api.arrays import Array

DEFAULT_POINTS = 50


def save_curves(path: Path, curves: Array) -> None:
    with warnings.catch_warnings(action="ignore"):  # about old NumPy, if a name is not Latin
        np.savez_compressed(path, curves=curves)


def load_curves(path: Path) -> Array:
    # The header holds the metrics' names, and NumPy's own limit is reached by 180 of them.
    with np.load(path, max_header_size=10_000_000) as file:
        curves: Array = file["curves"]
    return curves


@lru_cache(maxsize=64)
def logged_generations(generations: int, log_every: int | None) -> tuple[int, ...]:
    """Counted from 1, and always with the last."""
    if log_every:
        return (*range(log_every, generations, log_every), generations)
    return tuple(
        np.unique(np.linspace(1, generations, DEFAULT_POINTS).round().astype(int)).tolist()
    )
