"""Short runs of an encoding in the engine, on a made-up task."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from harness.api.arrays import Array, read_only
from harness.api.encoding import Encoding, Setup
from harness.api.errors import BadInput, Unsupported
from harness.api.optimizer import Optimizer
from harness.api.substrate import Block, Substrate, grid, lattice
from harness.api.task import Metrics, Score, Task
from harness.engine.building import build_encoding
from harness.engine.evolution import Evolution
from harness.engine.scoring import ContractError, check_batch
from harness.numerics.network import Layer, Network

from .outcomes import Skip, case, seeded_globals

Fitness = Callable[[Array], Array]
"""From each network's closeness to a target, a positive number up to about 1, to its fitness."""
Look = Callable[[Encoding, Array], object]
"""Is given the encoding and its batch, after `ask` and before `tell`."""


def substrates(side: int = 3) -> dict[str, Substrate]:
    """One substrate of every kind. Most of them grow with `side`."""
    sheet, line, node = grid(side, side), grid(side + 2), grid(1)
    blocks = [
        Block("hidden", sheet, grid(2, side)),
        Block("recurrent", grid(2, side), grid(2, side)),
        Block("output", grid(2, side), grid(1, 2)),
    ]
    layers = [
        Layer("inputs", np.insert(line, 1, -1, axis=1)),
        Layer("hidden", lattice(), "tanh", bias=True, upward=True),
        Layer("outputs", [[-1, 1], [1, 1]], bias=True),
    ]
    return {
        "one block": Substrate([Block("main", sheet, sheet)]),
        "several blocks": Substrate(blocks),
        "deltas": Substrate([Block("main", sheet, sheet)], deltas=True),
        "1-D layers": Substrate([Block("main", line, line)]),
        "a single node": Substrate([Block("main", node, node)]),
        "unequal sources and targets": Substrate([Block("main", sheet, line)], max_weight=1),
        "biases and the lattice": Network(layers).substrate,
    }


class Declined(Skip):
    """The encoding raised `Unsupported` at its start."""


class Closeness(Task):
    """How near a network is to a smooth pattern."""

    score, memoize = Score("closeness"), False

    def __init__(self, substrate: Substrate, fitness: Fitness, noise: float) -> None:
        self.substrate, self.fitness, self.noise = substrate, fitness, noise
        self.deterministic = not noise
        self.target = read_only(np.sin(1 + 2 * substrate.features().sum(axis=1)))

    def evaluate(self, weights: Array, rng: np.random.Generator) -> Metrics:
        closeness = self.test(weights, rng)["closeness"]
        luck = rng.lognormal(0, self.noise, len(weights))
        return {"fitness": self.fitness(closeness * luck), "closeness": closeness}

    def test(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return {"closeness": 1 / (1 + np.abs(weights - self.target).mean(axis=1))}


class Trial(Encoding):
    """Stands between the engine and an encoding: it keeps each batch, and is stricter.

    The engine's calls of `describe` and `export` stop here, so that a fault in those fails only
    their own checks.
    """

    def __init__(self, encoding: Encoding, task: Task, evolve: Callable[[Encoding], Evolution]):
        self.encoding, self.task, self.evolution = encoding, task, evolve(self)
        self.asked: list[Array] = []
        self.has_quit = False
        """Whether it ended the run before the budget was spent."""
        self._look: Look | None = None

    def ask(self) -> Array:
        batch = self.encoding.ask()
        weights = check_batch(batch, self.task.substrate.size).copy()
        self.has_quit = not len(weights)
        if self.has_quit and not self.asked:
            raise ContractError("ask returned no network, so the run would have no champion")
        if self.has_quit:
            return weights
        if (dtype := np.asarray(batch).dtype).kind != "f":
            raise ContractError(f"ask returned dtype {dtype}; expected floats")
        if not np.isfinite(weights).all():
            raise ContractError("ask returned NaN or infinite weights")
        self.asked.append(weights)
        if self._look:
            self._look(self.encoding, weights)
        return weights

    def tell(self, fitness: Array) -> None:
        self.encoding.tell(fitness)

    def step(self) -> None:
        with case(f"in batch {len(self.asked) + 1}"):
            self.evolution.step(self.task)

    def play(self, look: Look | None = None) -> "Trial":
        self._look = look
        while not self.evolution.has_ended:
            self.step()
        return self

    def parts_from(self, other: "Trial") -> int | None:
        """The first batch, counted from 1, in which two runs differ."""
        same = [*map(np.array_equal, self.asked, other.asked), len(self.asked) == len(other.asked)]
        return None if all(same) else same.index(False) + 1


@dataclass
class Subject:
    """An encoding with its parameters, to be started again and again."""

    cls: type[Encoding]
    params: Any
    optimizer: Callable[[Array, Setup], Optimizer] | None = None
    noise: float = 0

    def start(
        self,
        substrate: Substrate | None = None,
        fitness: Fitness = np.asarray,
        population: int = 20,
        generations: int = 12,
        seed: int = 0,
    ) -> Trial:
        task = Closeness(substrate or self.usual, fitness, self.noise)
        try:
            encoding = build_encoding(
                self.cls, self.params, task, population, generations, seed, self.optimizer
            )
        except (Unsupported, BadInput) as reason:
            raise Declined(str(reason) or "it gave no reason") from None
        return Trial(encoding, task, lambda trial: Evolution(trial, population, generations, seed))

    def run(
        self, substrate: Substrate | None = None, look: Look | None = None, **options: Any
    ) -> Trial:
        with seeded_globals():
            return self.start(substrate, **options).play(look)

    @cached_property
    def declined(self) -> dict[str, str]:
        """The reason for each kind of substrate that it declines."""
        reasons = {}
        for kind, substrate in substrates().items():
            try:
                with case(f"on the substrate with {kind}"):
                    self.start(substrate)
            except Declined as reason:
                reasons[kind] = str(reason)
        return reasons

    @cached_property
    def kinds(self) -> list[str]:
        return [kind for kind in substrates() if kind not in self.declined]

    @cached_property
    def usual(self) -> Substrate:
        return substrates()[self.kinds[0]]
