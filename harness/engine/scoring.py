"""Stands between an encoding and a task: checks what each returns, and skips repeated work."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

from harness.api.arrays import Array, read_only
from harness.api.task import Task

from .records import printable


class ContractError(Exception):
    """A plugin returned something other than what the interface asks for."""


def check_batch(batch: Any, size: int, source: str = "ask") -> Array:
    """The networks as contiguous float32 or float64."""
    weights = np.asarray(batch)
    if weights.ndim and not len(weights):
        return np.empty((0, size), np.float32)
    if weights.ndim != 2 or weights.shape[1] != size:
        came = f"shape {weights.shape}" if weights.ndim else repr(batch)
        raise ContractError(
            f"{source} returned {came}; expected shape (n, {size}), a row for each network"
        )
    if weights.dtype.kind not in "fiub":
        raise ContractError(f"{source} returned dtype {weights.dtype}; expected floats")
    return np.ascontiguousarray(weights, np.float32 if weights.itemsize <= 4 else np.float64)


def screen(weights: Array, limit: float) -> tuple[Array, Array | None]:
    """The weights clipped to the limit, and which rows are finite (None if all are)."""
    low, high = weights.min(), weights.max()
    is_sound = np.isfinite(low) and np.isfinite(high)
    finite = None if is_sound else np.asarray(np.isfinite(weights).all(axis=1))
    inside = low >= -limit and high <= limit
    return read_only(weights if inside else weights.clip(-limit, limit)), finite


def check_metrics(metrics: Any, count: int, required: list[str], source: str) -> dict[str, Array]:
    if not isinstance(metrics, Mapping) or any(name not in metrics for name in required):
        came = list(metrics) if isinstance(metrics, Mapping) else type(metrics).__name__
        raise ContractError(f"{source} returned {came}; expected a dict with the keys {required}")
    checked = {printable(name): _numbers(values, name, source) for name, values in metrics.items()}
    for name, values in checked.items():
        if values.shape != (count,):
            raise ContractError(
                f"{source} returned {name!r} with shape {values.shape}; "
                f"expected shape ({count},), a value for each network"
            )
    return checked


def check_description(metrics: Any) -> dict[str, float]:
    """What an encoding's `describe` returned, as the metrics of a genome."""
    try:
        return {f"genome/{printable(name)}": float(value) for name, value in metrics.items()}
    except (AttributeError, TypeError, ValueError):
        raise ContractError(
            f"describe returned {metrics!r:.80}; expected a dict of numbers"
        ) from None


def _numbers(values: Any, name: str, source: str) -> Array:
    try:
        return np.array(values, np.float64)
    except (TypeError, ValueError):
        raise ContractError(
            f"{source} returned {values!r:.60} for {name!r}; expected numbers"
        ) from None


class Scorer:
    """Scores batches. On a deterministic task it remembers the last batch's results."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._known: dict[bytes, int] = {}
        self._results: dict[str, Array] = {}

    def score(self, task: Task, weights: Array, finite: Array | None) -> dict[str, Array]:
        """Each metric for each network. All are NaN for a network that is not finite."""
        evaluate = self._evaluate_new if task.deterministic and task.memoize else self._evaluate
        if finite is None:
            return evaluate(task, weights)
        if not finite.any():
            return {"fitness": np.full(len(weights), np.nan)}
        scored = evaluate(task, read_only(weights[finite]))
        metrics = {name: np.full(len(weights), np.nan) for name in scored}
        for name, values in scored.items():
            metrics[name][finite] = values
        return metrics

    def _evaluate(self, task: Task, weights: Array) -> dict[str, Array]:
        metrics = task.evaluate(weights, self._rng)
        return check_metrics(metrics, len(weights), ["fitness", task.score.name], "evaluate")

    def _evaluate_new(self, task: Task, weights: Array) -> dict[str, Array]:
        digests = [xxh3_128_digest(row) for row in weights]
        known, results = self._known, self._results
        new = {digest: row for row, digest in enumerate(digests) if digest not in known}
        if new:
            batch = weights if len(new) == len(weights) else read_only(weights[list(new.values())])
            held = len(results.get("fitness", ()))
            known = known | {digest: held + place for place, digest in enumerate(new)}
            results = {
                name: np.concatenate([results.get(name, np.full(held, np.nan)), values])
                for name, values in self._evaluate(task, batch).items()
            }
        places = np.array([known[digest] for digest in digests])
        self._known = {digest: row for row, digest in enumerate(digests)}
        self._results = {name: values[places] for name, values in results.items()}
        return self._results
