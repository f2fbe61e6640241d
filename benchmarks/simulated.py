"""Workers that sleep, and then hand in a copy of a real run, so that only the store is timed."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from harness.engine import worker
from harness.engine.job import Job

_real_runs: dict[str, Any] = {}
_at_work = threading.Semaphore(2)


class Sleepers(Executor):
    """The first run of each recipe is real, and is kept for all its other seeds."""

    def __init__(self, count: int, seconds: float) -> None:
        self._threads, self._seconds = ThreadPoolExecutor(count), seconds
        self._max_workers = count
        self.spans: list[tuple[float, float]] = []
        """When each run began and ended."""

    def submit(
        self, function: Callable[..., Any], /, *arguments: Any, **options: Any
    ) -> Future[Any]:
        work = self._simulate if worker.advance in arguments else _really
        return self._threads.submit(work, function, *arguments)

    def _simulate(self, function: Callable[..., Any], *arguments: Any) -> Any:
        began, run = time.perf_counter(), next(a for a in arguments if isinstance(a, Job)).run
        if (key := run.recipe.key(0)) not in _real_runs:
            _real_runs[key] = _really(function, *arguments[:-1], float("inf"))
        time.sleep(self._seconds)
        real = _real_runs[key]
        self.spans.append((began, time.perf_counter()))
        return replace(real, champion=replace(real.champion, seed=run.seed))

    def runs_a_second(self) -> float:
        """A worker gets a run only once an earlier one is recorded, but for its first two."""
        starts = sorted(began for began, _ in self.spans)[2 * self._max_workers - 1 :]
        return (len(starts) - 1) / (starts[-1] - starts[0])

    def busy_share(self) -> float:
        starts, ends = zip(*self.spans, strict=True)
        return len(starts) * self._seconds / self._max_workers / (max(ends) - min(starts))


def _really(function: Callable[..., Any], *arguments: Any) -> Any:
    with _at_work:
        return function(*arguments)
