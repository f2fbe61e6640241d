"""Keeps the workers busy with slices of runs, and has every slice recorded."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from enum import Enum
from typing import Protocol

from harness.api.errors import Stopped
from harness.suite.runs import Run

from . import worker
from .job import Job
from .pool import Pool
from .records import Failure, Progress
from .snapshot import Snapshot, some_of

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

    def record(self, slices: Sequence[tuple[Run, Progress]]) -> None:
        """Keep each run's progress. If it has ended, give up the claim."""


class Watcher(Protocol):
    def advanced(self, run: Run, before: Progress, after: Progress) -> None: ...
    def skipped(self, run: Run, share: float) -> None: ...
    def tick(self, workers: int) -> None: ...


def slice_seconds() -> float:
    return float(os.environ.get("HARNESS_SLICE_SECONDS", 5))


class Scheduler:
    def __init__(self, pool: Pool, snapshot: Snapshot, journal: Journal, watcher: Watcher) -> None:
        self._pool, self._snapshot = pool, snapshot
        self._journal, self._watcher = journal, watcher
        self._active: dict[Future[Progress | Failure], tuple[Job, Progress]] = {}
        self._ready: deque[tuple[Run, Progress]] = deque()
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
                self._record(wait(self._active, _TICK_SECONDS, FIRST_COMPLETED).done)
        finally:
            for future in self._active:
                future.cancel()

    def _fill(self, runs: Iterator[Run], capacity: int) -> None:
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
                self._journal.record([(run, progress)])
                self._watcher.skipped(run, 1.0)
            else:
                self._watcher.skipped(run, progress.evaluations / run.recipe.budget)
                self._submit(run, progress)

    def _submit(self, run: Run, progress: Progress) -> None:
        job = self._snapshot.job(run)
        future = self._pool.submit(worker.advance, job, progress.state, slice_seconds())
        self._active[future] = job, progress

    def _record(self, done: Iterable[Future[Progress | Failure]]) -> None:
        slices: list[tuple[Run, Progress, Progress]] = []
        try:
            slices.extend(filter(None, map(self._receive, done)))
        finally:  # one lost worker costs no other's slice
            self._journal.record([(run, after) for run, _, after in slices])
        for run, before, after in slices:
            self._watcher.advanced(run, before, after)
            if not after.has_ended:
                self._ready.append((run, after))

    def _receive(self, future: Future[Progress | Failure]) -> tuple[Run, Progress, Progress] | None:
        """A run, before its slice and after. None if the slice is to be tried again."""
        job, before = self._active.pop(future)
        run, latest = job.run, self._pool.collect(future)
        if isinstance(latest, Progress) and (outcome := self._vet(job, latest)) is not latest:
            if outcome is None:
                self._ready.append((run, before))
                return None
            latest = outcome
        if isinstance(latest, Failure):
            return run, before, replace(before, failure=latest, slice_seconds=0)
        read = self._snapshot.complete(run.recipe, latest.dependencies)
        return run, before, before.followed_by(replace(latest, dependencies=read))

    def _vet(self, job: Job, latest: Progress) -> Progress | Failure | None:
        """The slice, if it read what the command began with. None if it is worth another try."""
        snapshot = self._snapshot
        if not (found := snapshot.discrepancies(job.run.recipe, latest.dependencies)):
            return latest
        if snapshot.send_missing(found):
            self._pool.renew()
        if snapshot.job(job.run).sources != job.sources:
            return None
        names = some_of(name for _, name in found)
        if self._pool.is_local:
            return Failure(f"{names} changed while the command was running")
        raise Stopped(
            f"a worker was refused because its code differs: {names}. "
            "Give every machine the same versions, files and variables, and restart the workers"
        )
