"""A run's curves as a file, and which of their generations go to MLflow."""

import io
import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import repack_fields

from harness.api.arrays import Array
from harness.engine.records import CPU_SECONDS

DEFAULT_POINTS = 50
EVALUATIONS = "evaluations"


def pack_curves(curves: Array) -> bytes:
    """The times are kept apart, so that the rest is the same bit for bit in every repetition."""
    parts = {"curves": repack_fields(curves[metric_names(curves)])}
    if CPU_SECONDS in (curves.dtype.names or ()):
        parts[CPU_SECONDS] = curves[CPU_SECONDS].astype(np.float32)
    with warnings.catch_warnings(action="ignore"):  # about old NumPy, if a name is not Latin
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **parts)
    return file.getvalue()


def metric_names(curves: Array) -> list[str]:
    return [name for name in curves.dtype.names or () if name not in (CPU_SECONDS, EVALUATIONS)]


def load_curves(path: Path, population: int = 0, evaluations: int = 0) -> Array:
    """Given the run's budget and total, with the evaluations and CPU time so far as fields too."""
    # The header holds the metrics' names, and NumPy's own limit is reached by 180 of them.
    with np.load(path, max_header_size=10_000_000) as file:
        curves: Array = file["curves"]
        if not population:
            return curves
        costs = {EVALUATIONS: np.minimum(np.arange(1, len(curves) + 1) * population, evaluations)}
        costs |= {CPU_SECONDS: file[CPU_SECONDS]} if CPU_SECONDS in file else {}
    whole = np.empty(len(curves), [(name, np.float64) for name in (*metric_names(curves), *costs)])
    for name in whole.dtype.names or ():
        whole[name] = costs[name] if name in costs else curves[name]
    return whole


@lru_cache(maxsize=64)
def logged_generations(generations: int, log_every: int | None) -> tuple[int, ...]:
    """Counted from 1, and always with the last."""
    if log_every:
        return (*range(log_every, generations, log_every), generations)
    return tuple(
        np.unique(np.linspace(1, generations, DEFAULT_POINTS).round().astype(int)).tolist()
    )
