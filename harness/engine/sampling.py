"""What a worker does for a dry run: it times the first moments of a run."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from harness.api.arrays import Array, read_only
from harness.api.encoding import Encoding
from harness.api.randomness import Stream
from harness.api.task import Task

from .clock import Clock
from .job import Job, catching
from .records import Failure
from .scoring import check_batch, screen
from .timings import Mark, Timing
from .worker import complete

_MOMENT = 0.04
"""Seconds that even the shortest sample may take, for a few batches."""
_GENERATIONS_TO_DIFFER = 4
"""If genomes can change in size, some will have by then."""
_DESCRIBED_A_BATCH, _FEWEST_SCORED = 30, 3
_PREVIEWS_IN_A_TEST = 3
"""A guess, where there is no time to find out."""


class _Stopwatch(Clock):
    """It leaves out waiting for a core, which says nothing of the time to come."""

    def __init__(self) -> None:
        super().__init__()
        self._queued = _seconds_queued()

    def read(self) -> float:
        return max(self.seconds - (_seconds_queued() - self._queued), self.cpu_seconds, 1e-9)


def _seconds_queued() -> float:
    with suppress(OSError):  # only Linux says
        return int(Path("/proc/self/schedstat").read_bytes().split()[1]) / 1e9
    return 0.0


class _Timed:
    """Stands in for an encoding, and notes its time and the sizes of its genomes."""

    def __init__(self, encoding: Encoding, watch: _Stopwatch) -> None:
        self._encoding, self._watch, self.seconds = encoding, watch, 0.0
        self.sizes: set[float | None] = set()
        self.wants_sizes = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._encoding, name)

    def _timed(self, method: Any, *arguments: Any) -> Any:
        start, result = self._watch.read(), method(*arguments)
        self.seconds += self._watch.read() - start
        return result

    def ask(self) -> Any:
        return self._timed(self._encoding.ask)

    def tell(self, fitness: Array) -> None:
        if self.wants_sizes and len(self.sizes) < 2:
            with self._watch.paused():
                some = np.arange(len(fitness))[-_DESCRIBED_A_BATCH:].tolist()
                self.sizes |= {self._encoding.describe(i).get("parameters") for i in some}
        self._timed(self._encoding.tell, fitness)


def time_run(job: Job, seconds: float) -> Timing | Failure:
    """About this long of a run: its first batches, or a part of the first if that takes longer."""
    with (watch := _Stopwatch()).running(), catching() as caught:
        task = job.task(job.run.recipe.task, job.run.seed)
        timing = _part_of_a_batch(job, task, watch, max(seconds, _MOMENT))
        if timing.marks[1].seconds - timing.marks[0].seconds < max(seconds / 2, _MOMENT):
            is_tested = timing.ending < max(seconds, _MOMENT) and not job.run.recipe.transfers
            timing = _batches(job, seconds, None if is_tested else timing.ending)
        return timing._replace(computing=watch.cpu_seconds / watch.read())
    return Failure.of(caught[0])


def time_ending(job: Job) -> Timing | Failure:
    """One batch, and the test and the transfers of its champion, however long they take."""
    with catching() as caught:
        return _batches(job, 0.0, None)
    return Failure.of(caught[0])


def _seconds_a_network(job: Job, task: Task, batch: Array, seconds: float) -> float:
    """From ever more of the batch, since a call has a cost of its own, and the first is cold."""
    rng = Stream.TRIALS.rng(job.run.seed)

    def score(count: int) -> float:
        few, _ = screen(batch[rng.permutation(len(batch))[:count]], task.substrate.max_weight)
        with (watch := _Stopwatch()).running():
            if len(few):
                task.evaluate(read_only(few), rng)
        return watch.read()

    alone = spent = taken = score(count := 1)
    while count < len(batch) and taken / count * len(batch) > seconds / 2:
        affordable = int((seconds - spent) / taken * count)
        if count > 1 and affordable < 2 * count:
            break
        count = min(max(affordable, _FEWEST_SCORED), 8 * count, len(batch))
        spent += (taken := score(count))
    if 1 < count < len(batch) and alone < taken:  # leave out the call's own cost, within reason
        return max((taken - alone) / (count - 1), taken / count / 2)
    return taken / count


def _part_of_a_batch(job: Job, task: Task, watch: _Stopwatch, seconds: float) -> Timing:
    encoding = job.start(task, job.run.seed).encoding
    built = watch.read()
    batch = check_batch(encoding.ask(), task.substrate.size)
    breeding = watch.read() - built
    each = _seconds_a_network(job, task, batch, seconds)
    marks = [Mark(0, built, 0), Mark(len(batch), built + breeding + each * len(batch), breeding)]
    ending = _PREVIEWS_IN_A_TEST * max(task.preview_cost, 1) * each
    return Timing(marks, ending, grows=not job.run.recipe.encoding.optimizer, scoring=each)


def _batches(job: Job, seconds: float, ending: float | None) -> Timing:
    """The champion is tested too, unless a guess at the `ending` is given."""
    recipe, seed = job.run.recipe, job.run.seed
    with (watch := _Stopwatch()).running():
        evolution = job.start(task := job.task(recipe.task, seed), seed)
        evolution.encoding = timed = _Timed(evolution.encoding, watch)  # type: ignore[assignment]
        marks = [Mark(0, watch.read(), 0)]
        with evolution.clock.running():
            while not evolution.has_ended:
                evolution.step(task)
                marks.append(Mark(evolution.evaluations, watch.read(), timed.seconds))
                timed.wants_sizes = evolution.generation <= _GENERATIONS_TO_DIFFER
                if watch.seconds > max(seconds, _MOMENT * timed.wants_sizes):
                    break
        if ending is None:
            complete(job, task, evolution.answer(task))
            ending = watch.read() - marks[-1].seconds
    grows = len(timed.sizes) > 1 or (timed.wants_sizes and not recipe.encoding.optimizer)
    return Timing(marks, ending, grows, evolution.has_ended)
