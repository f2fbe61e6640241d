"""The course of a run: a heat for each family of layouts, a final, refinements and a finish."""

import math
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from pydantic import Field

import harness
from harness import Array

from .layouts import Family, Layout, count_genes, refinement, starting_layouts
from .learner import Learner
from .race import Race
from .tables import Table, develop, from_json, to_json

# Shares of the budget. The refinements have the rest.
_HEATS, _FINAL, _FINISH = 0.35, 0.15, 0.1
_CHALLENGERS, _PROPOSALS = 2, 30
_PAIRS = 16
# A run needs this many batches for each family and each refinement that it takes on.
_BATCHES_A_FAMILY, _BATCHES_A_REFINEMENT = 12, 30
# Tables are tried only if the run, or for added ones their race, has so many evaluations a gene.
_TO_START, _TO_ADD = 4, 10
# Smooth layouts often stop at a poor optimum, so they get more starts and a longer heat.
_SMOOTH_STARTS, _SMOOTH_SHARE = 2, 5
# Noise keeps steps from shrinking by themselves, so their bound falls over a run's second half.
_WIDEST_SCALE, _LAST_SCALE = 8.0, 0.3


class Motif(harness.Encoding):
    """Sums of small tables over absolute and relative axes, which are chosen by racing them."""

    class Params(harness.Params):
        families: tuple[Family, ...] = Field(
            get_args(Family),
            min_length=1,
            description="The kinds of layout that are tried. `smooth` and `direct` have only "
            "absolute axes.",
        )
        refinements: int = Field(
            4,
            ge=0,
            le=100,
            description="How often the best layout races against copies with more tables.",
        )
        selection: bool = Field(
            True, description="If false, every race is decided by lot. This is a control."
        )

    def __init__(self, params: Params, setup: harness.Setup) -> None:
        self.params, self.setup, self.substrate = params, setup, setup.substrate
        self.budget, self.spent = setup.population * setup.generations, 0
        # Small batches learn most from an evaluation; a huge budget can afford steadier ones.
        self.pairs = max(2, min(_PAIRS, self.budget // 32), math.isqrt(self.budget) // 32)
        self.batch = 2 * self.pairs + setup.deterministic
        every = starting_layouts(params.families, self.substrate)
        fitting = {
            name: [layout for layout in layouts if self._can_fit(layout, self.budget / _TO_START)]
            for name, layouts in every.items()
        }
        self.families = {name: layouts for name, layouts in fitting.items() if layouts} or every
        batches = self.budget // self.batch
        self.heats = list(self.families)
        while len(self.heats) > max(1, batches // _BATCHES_A_FAMILY):
            del self.heats[-2]  # the last is the most general
        self.families = {name: self.families[name] for name in self.heats}
        self.refinements = min(params.refinements, batches // _BATCHES_A_REFINEMENT)
        self.winners: list[Learner] = []
        self.best_layouts: list[Layout] = []
        self.rows: list[tuple[list[Table], Array]] = []
        self.race = self._next_race()

    def _can_fit(self, layout: Layout, genes: float) -> bool:
        return count_genes(layout, self.substrate) <= min(self.substrate.size, max(100, genes))

    def _next_race(self) -> Race:
        if self.heats:
            return self._heat(self.heats.pop(0))
        entrants, self.winners = self.winners, []
        budget: float = self.budget - self.spent
        self.best_layouts = self.best_layouts or [winner.layout for winner in entrants]
        if len(entrants) > 1:
            budget = _FINAL * self.budget
        elif self.refinements:
            budget = (budget - _FINISH * self.budget) / self.refinements
            entrants += self._challengers(entrants[0], budget)
            self.refinements -= 1
        return Race(entrants, budget, self.batch, self.setup.deterministic)

    def _heat(self, family: Family) -> Race:
        shares = {name: _SMOOTH_SHARE if name == "smooth" else 1 for name in self.families}
        budget = _HEATS * self.budget * shares[family] / sum(shares.values())
        layouts = self.families[family] * (_SMOOTH_STARTS if family == "smooth" else 1)
        count = max(1, int(budget / self.batch))
        entrants = [Learner(layout, self.substrate) for layout in layouts[:count]]
        return Race(entrants, budget, self.batch, self.setup.deterministic)

    def _challengers(self, leader: Learner, budget: float) -> list[Learner]:
        rng, found = self.setup.rng, list[Layout]()
        for _ in range(_PROPOSALS):
            others = [layouts[rng.integers(len(layouts))] for layouts in self.families.values()]
            new = refinement(leader.layout, self.best_layouts + others, self.substrate, rng)
            if new and new not in found and self._can_fit(new, budget / _TO_ADD):
                found.append(new)
            if len(found) == _CHALLENGERS:
                break
        # A fresh start may pass a leader that is stuck. Only few genes can catch up in time.
        smallest = min(self.best_layouts, key=partial(count_genes, substrate=self.substrate))
        again = smallest if self.refinements % 2 else leader.layout[: len(self.substrate.blocks)]
        return [*map(leader.extended, found), Learner(again, self.substrate)]

    @cached_property
    def _buffer(self) -> Array:
        return harness.aligned((self.batch, self.substrate.size))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_buffer"}

    def ask(self) -> Array:
        learner = self.race.trainee
        if learner is None:
            self.rows = [(entrant.tables, entrant.average) for entrant in self.race.entrants]
            return np.stack([_weights(*row, self.substrate) for row in self.rows])
        self.noise = learner.draw_noise(self.pairs, self.setup.rng)
        vectors = learner.sample(self.noise)
        if self.setup.deterministic:  # so that it can be the champion
            vectors = np.vstack([vectors, learner.average])
        self.rows = [(learner.tables, vector) for vector in vectors]
        return develop(learner.tables, vectors, self._buffer, self.substrate.max_weight)

    def tell(self, fitness: Array) -> None:
        self.spent, self.rows = self.spent + len(fitness), []
        learner, is_exact = self.race.trainee, self.setup.deterministic
        if learner is None:
            by_lot = not self.params.selection
            self.race.compared(self.setup.rng.random(len(fitness)) if by_lot else fitness)
        else:
            late = 0 if is_exact else min(max(2 * self.spent / self.budget - 1, 0), 1)
            widest = _WIDEST_SCALE * (_LAST_SCALE / _WIDEST_SCALE) ** late
            learner.learn(self.noise, fitness[: 2 * self.pairs], widest)
            self.race.trained()
            del self.noise
        if self.race.is_over:
            self.winners.append(self.race.entrants[0])
            self.race = self._next_race()

    def describe(self, index: int) -> dict[str, float]:
        tables, vector = self.rows[index]
        return {"tables": len(tables), "parameters": len(vector)}

    def export(self, index: int) -> harness.Genome:
        return to_json(*self.rows[index], self.substrate)

    @property
    def _answer(self) -> tuple[list[Table], Array]:
        leader = (self.winners or self.race.entrants)[0]
        return leader.tables, leader.average

    def recommend(self) -> Array | None:
        return None if self.setup.deterministic else _weights(*self._answer, self.substrate)

    def export_recommended(self) -> harness.Genome:
        return to_json(*self._answer, self.substrate)

    @classmethod
    def develop(cls, params: Params, genome: harness.Genome, substrate: harness.Substrate) -> Array:
        return _weights(*from_json(genome, substrate), substrate)

    @classmethod
    def draw(cls, genome: harness.Genome, folder: Path) -> None:
        from .picture import draw_tables

        draw_tables(genome, folder / "tables.png")


def _weights(tables: list[Table], vector: Array, substrate: harness.Substrate) -> Array:
    weights = np.empty(substrate.size, np.float32)
    develop(tables, vector[None], weights[None], substrate.max_weight)
    return weights
