"""What a worker sends back, and what the coordinator keeps of a run."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from harness.api.arrays import Array
from harness.registry.inputs import Inputs

from .champion import Champion

CPU_SECONDS = "cpu_seconds"
"""The one field of a run's curves that is not the same each time."""
Dependencies = dict[str, Inputs]
"""What a run has read: for the harness and for each kind of plugin, a digest of each input."""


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


def printable(text: object) -> str:
    """Text that any database, file and terminal takes: no lone surrogate, and no NUL."""
    return str(text).encode(errors="backslashreplace").decode().replace("\0", "\\0")


@dataclass(frozen=True)
class Failure:
    cause: str
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        described = traceback.TracebackException.from_exception(error)
        details = "".join(described.format())
        return cls(printable(f"{type(error).__name__}: {described}"), printable(details))


@dataclass(frozen=True)
class Progress:
    """A run after some slices: still going, finished with a champion, or failed."""

    state: bytes | None = None
    """Pickled by a worker, and only ever unpickled by one."""
    curves: Array = field(default_factory=lambda: to_records([]))
    first_generation: int = 0
    """How many generations come before those in `curves`."""
    evaluations: int = 0
    invalid: int = 0
    cpu_seconds: float = 0.0
    seconds: float = 0.0
    slice_seconds: float = 0.0
    memory: float = 0.0
    """The most bytes that its worker's process has held."""
    processor: str = ""
    dependencies: Dependencies = field(default_factory=dict)
    champion: Champion | None = None
    failure: Failure | None = None

    @property
    def has_ended(self) -> bool:
        return self.champion is not None or self.failure is not None

    def followed_by(self, latest: "Progress") -> "Progress":
        curves = _join(self.curves[: latest.first_generation], latest.curves)
        both = {
            owner: self.dependencies.get(owner, {}) | latest.dependencies.get(owner, {})
            for owner in self.dependencies | latest.dependencies
        }
        memory = max(self.memory, latest.memory)
        return replace(latest, curves=curves, first_generation=0, dependencies=both, memory=memory)
