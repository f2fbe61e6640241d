"""Keeps the workers busy with slices of runs, and has every slice recorded."""

import os
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from enum import Enum
from typing import Protocol

from harness.suite.runs import Run

from .pool import Pool
from .records import Failure, Progress

_JOBS_PER_WORKER = 2
"""One runs while one waits, so that no worker idles while the store is written."""
_TICK_SECONDS = 0.5


class Elsewhere(Enum):
    """Another command on the same store has this run."""

    RUNNING = 1
    FINISHED = 2


class Journal(Protocol):
    def begin(self, run: Run) -> Progress | Elsewhere:
        """Claim a run, and return how far it has come."""

    def record(self, run: Run, progress: Progress) -> None:
        """Keep the progress. If the run has ended, give up the claim."""


class Watcher(Protocol):
    def advanced(self, run: Run, before: Progress, after: Progress) -> None: ...
    def skipped(self, run: Run, share: float) -> None: ...
    def tick(self, workers: int) -> None: ...


def slice_seconds() -> float:
    return float(os.environ.get("HARNESS_SLICE_SECONDS", 5))


class Scheduler:
    def __init__(self, pool: Pool, journal: Journal, watcher: Watcher) -> None:
        self._pool, self._journal, self._watcher = pool, journal, watcher
        self._active: dict[Future[Progress], tuple[Run, Progress]] = {}
        self._ready: deque[tuple[Run, Progress]] = deque()
        self._suspects: deque[tuple[Run, Progress]] = deque()
        self._is_on_trial = False
        self._contested: deque[Run] = deque()

    def run(self, runs: Iterator[Run]) -> None:
        try:
            while True:
                workers = self._pool.size()
                self._fill(runs, workers * _JOBS_PER_WORKER)
                if not self._active and not self._contested:
                    return
                self._watcher.tick(workers)
                if not self._active:
                    time.sleep(_TICK_SECONDS)
                for future in wait(self._active, _TICK_SECONDS, FIRST_COMPLETED).done:
                    self._receive(future)
        finally:
            for future in self._active:
                future.cancel()

    def _fill(self, runs: Iterator[Run], capacity: int) -> None:
        # Dask blames a death on every job that waited at the worker, so each is tried alone.
        if not self._active:
            self._is_on_trial = bool(self._suspects)
            if self._suspects:
                self._submit(*self._suspects.popleft())
        if self._suspects or self._is_on_trial:
            return
        while self._ready:
            self._submit(*self._ready.popleft())
        retries = (self._contested.popleft() for _ in range(len(self._contested)))
        while len(self._active) < capacity and (run := next(runs, None) or next(retries, None)):
            progress = self._journal.begin(run)
            if progress is Elsewhere.RUNNING:
                self._contested.append(run)
            elif progress is Elsewhere.FINISHED:
                self._watcher.skipped(run, 1.0)
            elif progress.has_ended:
                self._journal.record(run, progress)
                self._watcher.skipped(run, 1.0)
            else:
                self._watcher.skipped(run, progress.evaluations / run.recipe.budget)
                self._submit(run, progress)

    def _submit(self, run: Run, progress: Progress) -> None:
        future = self._pool.submit("advance", run, progress.state, slice_seconds())
        self._active[future] = run, progress

    def _receive(self, future: Future[Progress]) -> None:
        run, before = self._active.pop(future)
        latest = self._pool.collect(future)
        if isinstance(latest, Failure):
            if not self._pool.is_local and not self._is_on_trial:
                self._suspects.append((run, before))
                return
            after = replace(before, failure=latest, slice_seconds=0)
        else:
            after = before.followed_by(latest)
        self._journal.record(run, after)
        self._watcher.advanced(run, before, after)
        if not after.has_ended:
            self._ready.append((run, after))
