"""Finds out in a few seconds what one run of each recipe costs.

Each method gets a glance at one point of its sweep, and then, while there is time, at the others.
The rest of the time goes to longer looks, in proportion to each method's share of the work.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from itertools import zip_longest
from statistics import geometric_mean
from typing import Any

from harness.engine.pool import Pool
from harness.engine.records import Failure
from harness.engine.sampling import time_ending, time_run
from harness.engine.snapshot import Snapshot
from harness.engine.timings import Timing
from harness.suite.runs import Run

_SHARE_FOR_POINTS = 0.3
_PLANNED = 0.6
"""Of the time there is. The rest is for starting samples, and for their last batches."""
_WORTH_A_LOOK = 0.08
"""Seconds. In less, a longer look would see no more than the glance."""


@dataclass
class Cost:
    """Of a method's runs at one point that are still to make. `run` is the first of them."""

    run: Run
    connections: int
    stored: float | None
    """The mean seconds of evolution of its stored runs."""
    count: float = 0.0
    evolving: float = 0.0
    ending: float = 0.0
    computing: float = 1.0
    scoring: float = 0.0
    """The task's part of `evolving`, if that rests on a few networks."""
    has_failed: bool = False
    is_sampled: bool = False
    is_whole: bool = False

    @property
    def each(self) -> float:
        evolving = self.evolving if self.stored is None else self.stored
        return min(evolving, self.run.time_limit or math.inf) + self.ending

    @property
    def total(self) -> float:
        return self.count * self.each

    @property
    def is_settled(self) -> bool:
        return self.has_failed or self.is_whole or self.stored is not None

    def learn(self, found: Timing | Failure) -> None:
        if isinstance(found, Failure):
            self.has_failed, self.evolving, self.ending, self.scoring = True, 0.0, 0.0, 0.0
        else:
            self.evolving = found.evolving(self.run.recipe.population, self.run.recipe.generations)
            self.ending, self.computing = found.ending, found.computing
            self.is_sampled, self.is_whole = True, found.has_ended
            self.scoring = min(found.scoring * self.run.recipe.budget, self.evolving)

    def resemble(self, other: "Cost") -> None:
        size = max(self.connections, 1) / max(other.connections, 1)
        self.evolving, self.ending = size * other.evolving, size * other.ending
        self.computing = other.computing


Method = list[Cost]
"""A cost for each of its points, in their order."""


class Sampler:
    def __init__(self, pool: Pool, snapshot: Snapshot, seconds: float) -> None:
        self._pool, self._snapshot = pool, snapshot
        self._deadline = time.monotonic() + seconds

    def measure(self, methods: Sequence[Method]) -> None:
        orders = [_middle_then_ends(points) for points in methods]
        self._glance([order[0] for order in orders], None)
        others = [cost for level in list(zip_longest(*orders))[1:] for cost in level if cost]
        self._glance(others, _SHARE_FOR_POINTS * self._left())
        for points in methods:
            _fill_in(points)
        self._look_longer(methods)
        _pool_scoring([cost for points in methods for cost in points if cost.scoring])

    def _left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def _glance(self, costs: Sequence[Cost], patience: float | None) -> None:
        for cost, found in self._collect(
            [(c, self._start(time_run, c, 0)) for c in costs], patience
        ):
            cost.learn(found)

    def _look_longer(self, methods: Sequence[Method]) -> None:
        """What that changes at one of a method's points, it changes at the others too."""
        costs = sorted((c for points in methods for c in points), key=lambda cost: cost.total)
        # Transfers can take long, so one method's stand for all of its experiment's.
        ends = {c.run.experiment: c for c in costs if c.run.recipe.transfers and not c.has_failed}
        endings = [(cost, self._start(time_ending, cost)) for cost in ends.values()]
        unsettled = ([cost for cost in points if not cost.is_settled] for points in methods)
        looks = [
            (points, self._start(time_run, _typical(points), seconds))
            for points, seconds in self._share_out(list(filter(None, unsettled)))
        ]
        for points, found in self._collect(looks, self._left()):
            before = (typical := _typical(points)).evolving
            typical.learn(found)
            for cost in (
                each for each in points if each is not typical and typical.evolving and before
            ):
                cost.evolving *= typical.evolving / before
                cost.scoring *= typical.evolving / before
        for tested, found in self._collect(endings, self._left()):
            for cost in (each for each in costs if each.run.experiment == tested.run.experiment):
                cost.ending = cost.ending if isinstance(found, Failure) else found.ending

    def _share_out(self, methods: list[Method]) -> Iterator[tuple[Method, float]]:
        """The dearest first. What a short run cannot use goes to those after it."""
        longest = _PLANNED * self._left()
        allowance, work = longest * self._pool.local_size, sum(map(_work, methods))
        for points in sorted(methods, key=_work, reverse=True):
            share = allowance * _work(points) / max(work, 1e-9)
            seconds = min(max(share, _WORTH_A_LOOK), longest)
            if allowance > _WORTH_A_LOOK:
                yield points, seconds
            allowance -= min(seconds, _typical(points).each)
            work -= _work(points)

    def _start(self, function: Callable[..., Any], cost: Cost, *arguments: Any) -> Any:
        return self._pool.submit(function, self._snapshot.job(cost.run), *arguments, here=True)

    def _collect(
        self, jobs: list[tuple[Any, Any]], patience: float | None
    ) -> list[tuple[Any, Any]]:
        """The results that come in time, each with what it is for."""
        done, late = wait([job for _, job in jobs], patience)
        for job in late:
            job.cancel()
        return [(subject, self._pool.collect(job)) for subject, job in jobs if job in done]


def _work(points: Method) -> float:
    return sum(cost.total for cost in points)


def _middle_then_ends(points: Method) -> Method:
    middle = (len(points) - 1) // 2
    places = sorted(range(len(points)), key=lambda at: (at != middle, -abs(at - middle), -at))
    return [points[at] for at in places]


def _typical(points: Method) -> Cost:
    by_cost = sorted(points, key=lambda cost: cost.evolving)
    sampled = [cost for cost in by_cost if cost.is_sampled] or by_cost
    return sampled[len(sampled) // 2]


def _fill_in(points: Method) -> None:
    """A point that got no glance costs what the nearest one that did would cost at its size."""
    sampled = [place for place, cost in enumerate(points) if cost.is_sampled]
    for place, cost in enumerate(points):
        if not cost.is_sampled and not cost.has_failed and sampled:
            cost.resemble(points[min(sampled, key=lambda other: abs(other - place))])


def _pool_scoring(costs: Sequence[Cost]) -> None:
    """A method's first few networks say little of its later trials, so a task's are averaged."""
    alike: dict[tuple[str, str], list[Cost]] = defaultdict(list)
    for cost in costs:
        alike[cost.run.experiment, cost.run.recipe.task.params_digest].append(cost)
    for group in alike.values():
        usual = geometric_mean(cost.scoring for cost in group)
        for cost in group:
            cost.evolving += usual - cost.scoring
            cost.ending *= 1 if cost.run.recipe.transfers else usual / cost.scoring
