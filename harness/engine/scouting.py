"""Tries a suite's plugins out on this machine, before any run."""

import math
from collections.abc import Callable, Sequence

from harness.api.task import Score
from harness.registry.choice import Choice
from harness.suite.planning import TaskFacts
from harness.suite.runs import Run

from . import machine, tryouts
from .pool import Pool
from .records import Failure
from .snapshot import Snapshot


class Repatched(Exception):
    """The workers lacked values that are set in memory here. They now have them: plan again."""


class Scout:
    """It fills the snapshot, and keeps the local workers within the machine's memory."""

    def __init__(
        self, pool: Pool, snapshot: Snapshot, meanwhile: Callable[[Sequence[Run]], None]
    ) -> None:
        self._pool, self._snapshot, self._meanwhile = pool, snapshot, meanwhile
        self._own_memory = machine.memory()
        self.memory = self._own_memory if pool.is_local else math.inf

    def inspect(
        self, tasks: Sequence[tuple[Choice, Run, range]], runs: Sequence[Run]
    ) -> list[TaskFacts | str]:
        plugins = (choice for run in runs for choice in run.recipe.plugins)
        built_in = (each.module for each in plugins if each.package in self._snapshot.installed)
        self._pool.built_in = sorted(set(filter(None, built_in)))
        jobs = [
            self._pool.submit(tryouts.inspect, self._snapshot.job(run), task, seeds, here=True)
            for task, run, seeds in tasks
        ]
        self._meanwhile(runs)
        found = map(self._pool.collect, jobs)
        return [TaskFacts(Score("score")) if isinstance(f, Failure) else f for f in found]

    def try_out(self, runs: Sequence[Run], memory: float) -> list[str | None]:
        self._make_room(memory)
        patches = self._snapshot.patches
        jobs = [
            self._pool.submit(
                tryouts.play_opening, self._snapshot.job(run), self._own_memory, here=True
            )
            for run in runs
        ]
        misfits = []
        for run, found in zip(runs, map(self._pool.collect, jobs), strict=True):
            opening = tryouts.Opening(found.cause) if isinstance(found, Failure) else found
            self._snapshot.note_opening(run.recipe, opening)
            self._make_room(opening.memory)
            is_elsewhere = opening.digest == "MemoryError" and not self._pool.is_local
            misfits.append(None if is_elsewhere else opening.misfit)
        if self._snapshot.patches is not patches:
            self._pool.renew()
            raise Repatched
        return misfits

    def _make_room(self, needed: float) -> None:
        self._pool.limit_local_jobs(max(1, int(self._own_memory / max(needed, 1))))
