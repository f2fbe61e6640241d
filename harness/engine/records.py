"""What a worker sends back, and what the coordinator keeps of a run."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from harness.api.arrays import Array


def to_records(rows: Sequence[Mapping[str, float]]) -> Array:
    """A record array with a field for each metric. What a row lacks is NaN."""
    names = list({name: None for row in rows for name in row})
    values = [tuple([row.get(name, np.nan) for name in names]) for row in rows]
    return np.array(values, dtype=[(name, np.float64) for name in names])


def _join(first: Array, second: Array) -> Array:
    names = dict.fromkeys([*(first.dtype.names or ()), *(second.dtype.names or ())])
    joined = np.empty(len(first) + len(second), [(name, np.float64) for name in names])
    for part, rows in ((first, joined[: len(first)]), (second, joined[len(first) :])):
        for name in names:
            rows[name] = part[name] if name in (part.dtype.names or ()) else np.nan
    return joined


@dataclass(frozen=True)
class Answer:
    """A finished run's final champion or recommendation."""

    weights: Array
    blocks: dict[str, tuple[int, int]]
    genome: str
    """JSON; `null` if the encoding exports none."""
    score: float
    metrics: dict[str, float]


@dataclass(frozen=True)
class Failure:
    cause: str
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        details = "".join(traceback.format_exception(error))
        return cls(f"{type(error).__name__}: {error}", details)


@dataclass(frozen=True)
class Progress:
    """A run after some slices: still going, finished with an answer, or failed."""

    state: bytes | None = None
    """Pickled by a worker, and only ever unpickled by one."""
    curves: Array = field(default_factory=lambda: to_records([]))
    first_generation: int = 0
    """How many generations come before those in `curves`."""
    evaluations: int = 0
    invalid: int = 0
    cpu_seconds: float = 0.0
    slice_seconds: float = 0.0
    processor: str = ""
    answer: Answer | None = None
    failure: Failure | None = None

    @property
    def has_ended(self) -> bool:
        return self.answer is not None or self.failure is not None

    def followed_by(self, latest: "Progress") -> "Progress":
        curves = _join(self.curves[: latest.first_generation], latest.curves)
        return replace(latest, curves=curves, first_generation=0)
