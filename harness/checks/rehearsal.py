"""Short runs of an encoding, on made-up substrates and with made-up fitness."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from harness.api.arrays import Array, read_only
from harness.api.encoding import Encoding, Setup
from harness.api.errors import BadInput, Unsupported
from harness.api.randomness import Stream
from harness.api.substrate import Block, Substrate, grid
from harness.engine.scoring import ContractError, check_batch

from .outcomes import Skip, case, seeded_globals

Fitness = Callable[[Array], Array]
"""From each network's closeness to a target, in (0, 1], to its fitness."""


def substrates(side: int = 3) -> dict[str, Substrate]:
    """One substrate of every kind. Most of them grow with `side`."""
    sheet, line, node = grid(side, side), grid(side + 2), grid(1)
    layers = [
        Block("hidden", sheet, grid(2, side)),
        Block("recurrent", grid(2, side), grid(2, side)),
        Block("output", grid(2, side), grid(1, 2)),
    ]
    return {
        "one block": Substrate([Block("main", sheet, sheet)]),
        "several blocks": Substrate(layers),
        "deltas": Substrate([Block("main", sheet, sheet)], deltas=True),
        "1-D layers": Substrate([Block("main", line, line)]),
        "a single node": Substrate([Block("main", node, node)]),
        "unequal sources and targets": Substrate([Block("main", sheet, line)], max_weight=1),
    }


class Declined(Skip):
    """The encoding raised `Unsupported` at its start."""


@dataclass
class Trial:
    """One run. Between the steps of `batches`, the encoding has been asked and not yet told."""

    encoding: Encoding
    setup: Setup
    fitness: Fitness
    between: Callable[[Encoding], Encoding] | None = None
    """Replaces the encoding before each `ask`."""
    asked: list[Array] = field(default_factory=list)
    evaluations: int = 0

    @property
    def left(self) -> int:
        return self.setup.population * self.setup.generations - self.evaluations

    def batches(self) -> Iterator[Array]:
        target = _target(self.setup.substrate)
        while self.left > 0:
            with case(f"in batch {len(self.asked) + 1}"):
                if self.between:
                    self.encoding = self.between(self.encoding)
                if not len(weights := self._ask()):
                    return
                self.asked.append(weights)
                yield weights
                self.evaluations += len(weights)
                if self.left >= 0:
                    errors = np.abs(weights - target).mean(axis=1, dtype=np.float64)
                    self.encoding.tell(self.fitness(1 / (1 + errors)))

    def _ask(self) -> Array:
        batch = self.encoding.ask()
        weights = check_batch(batch, self.setup.substrate.size).copy()
        if not len(weights) and not self.asked:
            raise ContractError("ask returned no network, so the run would have no champion")
        if len(weights) and (dtype := np.asarray(batch).dtype).kind != "f":
            raise ContractError(f"ask returned dtype {dtype}; expected floats")
        if not np.isfinite(weights).all():
            raise ContractError("ask returned NaN or infinite weights")
        return weights

    def play(self) -> "Trial":
        for _ in self.batches():
            pass
        return self

    def parts_from(self, other: "Trial") -> int | None:
        """The first batch, counted from 1, in which two runs differ."""
        same = [*map(np.array_equal, self.asked, other.asked), len(self.asked) == len(other.asked)]
        return None if all(same) else same.index(False) + 1


class Rehearsal:
    """An encoding with its parameters, to be started again and again."""

    def __init__(self, cls: type[Encoding], params: Any) -> None:
        self.cls, self.params = cls, params

    def start(
        self,
        substrate: Substrate | None = None,
        fitness: Fitness = np.asarray,
        population: int = 20,
        generations: int = 12,
        seed: int = 0,
    ) -> Trial:
        substrate = substrate or substrates()[self.kinds[0]]
        target = _target(substrate) if self.cls.uses_target else None
        setup = Setup(substrate, population, generations, Stream.ENCODING.rng(seed), target)
        try:
            return Trial(self.cls(self.params, setup), setup, fitness)
        except (Unsupported, BadInput) as reason:
            raise Declined(str(reason) or "it gave no reason") from None

    def run(self, substrate: Substrate | None = None, **options: Any) -> Trial:
        with seeded_globals():
            return self.start(substrate, **options).play()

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

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in substrates() if kind not in self.declined]


def _target(substrate: Substrate) -> Array:
    return read_only(np.sin(1 + 2 * substrate.features().sum(axis=1)))
