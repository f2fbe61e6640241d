"""Which generations of a curve go to MLflow."""

from functools import lru_cache

import numpy as np

DEFAULT_POINTS = 50


@lru_cache(maxsize=64)
def logged_generations(generations: int, log_every: int | None) -> tuple[int, ...]:
    """Counted from 1, and always with the last."""
    if log_every:
        return (*range(log_every, generations, log_every), generations)
    return tuple(
        np.unique(np.linspace(1, generations, DEFAULT_POINTS).round().astype(int)).tolist()
    )
