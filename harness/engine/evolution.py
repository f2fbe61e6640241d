"""One run's loop: ask, evaluate, tell."""

import json
import math
import pickle
from typing import Any

import numpy as np

from harness.api.arrays import Array
from harness.api.encoding import Encoding, Genome
from harness.api.randomness import Stream
from harness.api.task import Task

from .champion import Champion
from .clock import Clock
from .records import CPU_SECONDS
from .scoring import ContractError, Scorer, check_batch, check_description, check_metrics, screen

_EVALUATIONS_PER_PREVIEW = 10
"""Previews take at most about a tenth of what evolution does."""


def prepare(network: Any, task: Task, clip: bool, source: str) -> Array:
    """One network as the task would have met it in a batch."""
    batch = check_batch(np.reshape(network, (1, -1)), task.substrate.size, source)
    weights, finite = screen(batch, task.substrate.max_weight if clip else math.inf)
    if finite is not None:
        raise ContractError(f"{source} returned a NaN or infinite weight")
    return weights[0]  # type: ignore[no-any-return]


def measure(task: Task, weights: Array, seed: int, how: str = "test") -> dict[str, float]:
    """One network's test metrics. Every network of a seed meets the same test."""
    metrics = getattr(task, how)(weights[None], Stream.TEST.rng(seed))
    checked = check_metrics(metrics, 1, [task.score.name], how)
    return {name: float(values[0]) for name, values in checked.items()}


class Evolution:
    """A run's whole state between two batches. The task is no part of it, and is passed in."""

    def __init__(
        self,
        encoding: Encoding,
        population: int,
        generations: int,
        seed: int,
        clock: Clock | None = None,
    ) -> None:
        self.encoding = encoding
        self.population = population
        self.budget = population * generations
        self.seed = seed
        self.clock = clock or Clock()
        self.evaluations = self.invalid = self.generation = 0
        self.has_ended = False
        self._scorer = Scorer(Stream.TRIALS.rng(seed))
        self._champion: Champion | None = None
        self._previewed: Array | None = None
        self._preview: dict[str, float] = {}
        self._next_preview = 0
        self._start_generation()

    def step(self, task: Task) -> list[dict[str, float]]:
        """One batch. Returns the metrics of each generation that it completes."""
        asked = check_batch(self.encoding.ask(), task.substrate.size)
        if not len(asked):
            self.has_ended = True
            return [self._end_generation(task)] if self.evaluations % self.population else []
        limit = math.inf if self.encoding.uses_target else task.substrate.max_weight
        weights, finite = screen(asked[: self.budget - self.evaluations], limit)
        metrics = self._scorer.score(task, weights, finite)
        invalid = np.isnan(metrics["fitness"])
        fitness = np.where(invalid, -np.inf, metrics["fitness"])

        rows, start = [], 0
        while start < len(weights):
            stop = min(len(weights), start + self.population - self.evaluations % self.population)
            self._tally(fitness[start:stop], int(np.count_nonzero(invalid[start:stop])))
            best = start + int(fitness[start:stop].argmax())
            if fitness[best] > self._to_beat(task):
                self._crown(best, weights, metrics)
            if self.evaluations % self.population == 0:
                rows.append(self._end_generation(task))
            start = stop

        self.has_ended = self.evaluations == self.budget
        if len(weights) == len(asked):
            self.encoding.tell(fitness)
        return rows

    def answer(self, task: Task) -> Champion:
        """The champion or the encoding's recommendation, with its full test."""
        if self._champion is None:
            raise ContractError(
                f"there is no champion: none of {self.evaluations} networks had finite weights "
                "and a fitness above -inf"
            )
        weights, genome = self._champion.weights, self._champion.genome
        if (recommended := self.encoding.recommend()) is not None:
            weights = prepare(recommended, task, not self.encoding.uses_target, "recommend")
            genome = self.encoding.export_recommended()
        metrics = self._champion.metrics | self._measure(task, weights, "test")
        metrics |= {f"reference/{line}": float(y) for line, y in task.reference_lines.items()}
        score = metrics[f"test/{task.score.name}"]
        if not math.isfinite(score):
            raise ContractError(f"test gave the final network a {task.score.name} of {score}")
        blocks = {block.name: list(block.shape) for block in task.substrate.blocks}
        return Champion(weights, json.loads(genome_to_json(genome)), metrics, score, blocks)

    def _start_generation(self) -> None:
        self._fitness_sum, self._scored, self._invalid_now = 0.0, 0, 0
        self._crowned_now = False

    def _tally(self, fitness: Array, invalid: int) -> None:
        self.evaluations += len(fitness)
        self.invalid += invalid
        self._invalid_now += invalid
        scored = fitness[fitness > -np.inf]
        # Dividing first keeps a sum of huge values finite.
        self._fitness_sum += float((scored / self.population).sum())
        self._scored += len(scored)

    def _to_beat(self, task: Task) -> float:
        """A noisy score flatters, so there a champion reigns for its own generation only."""
        if self._champion is None or not (task.deterministic or self._crowned_now):
            return -math.inf
        return self._champion.metrics["train/fitness"]

    def _crown(self, index: int, weights: Array, metrics: dict[str, Array]) -> None:
        own = {f"train/{name}": float(values[index]) for name, values in metrics.items()}
        own |= check_description(self.encoding.describe(index))
        exported = self.encoding.export(index)
        if self._champion is None:
            genome_to_json(exported)  # fail now, and not when the budget is spent
        genome = pickle.loads(pickle.dumps(exported))  # the encoding may go on to change it
        self._champion = Champion(weights[index].copy(), genome, own)
        self._crowned_now = True

    def _measure(self, task: Task, weights: Array, how: str) -> dict[str, float]:
        with self.clock.paused():
            tested = measure(task, prepare(weights, task, False, "ask"), self.seed, how)
        return {f"test/{name}": value for name, value in tested.items()}

    def _latest_preview(self, task: Task, weights: Array) -> dict[str, float]:
        """The champion's, or an earlier champion's if a new preview cannot be afforded yet."""
        last = self._previewed
        is_due = self.evaluations >= min(self._next_preview, self.budget) or self.has_ended
        if last is None or (is_due and last is not weights and not np.array_equal(last, weights)):
            self._previewed, self._preview = weights, self._measure(task, weights, "preview")
            self._next_preview = self.evaluations + task.preview_cost * _EVALUATIONS_PER_PREVIEW
        return self._preview

    def _end_generation(self, task: Task) -> dict[str, float]:
        mean = self._fitness_sum * (self.population / self._scored) if self._scored else math.nan
        row = {"population/mean_fitness": mean, "population/invalid": self._invalid_now}
        if self._champion is not None:
            row |= self._champion.metrics | self._latest_preview(task, self._champion.weights)
        row[CPU_SECONDS] = self.clock.cpu_seconds
        self.generation += 1
        self._start_generation()
        return row


def genome_to_json(genome: Genome | None) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise TypeError(f"it holds a {type(value).__name__}")

    try:
        return json.dumps(genome, default=plain)
    except TypeError as error:
        raise ContractError(f"export must return plain JSON: {error}") from None
