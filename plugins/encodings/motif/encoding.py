"""The course of a run: a heat for each family of layouts, a final, refinements and a finish."""

import math
from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import Field

import harness
from harness import Array

from .layouts import Family, Layout, count_genes, refinement, starting_layouts
from .learner import Learner
from .race import Race, count_rounds
from .tables import Table, develop, from_json, to_json

# Shares of the budget. The refinements have the rest.
_HEATS, _FINAL, _FINISH = 0.3, 0.2, 0.1
_CHALLENGERS, _PROPOSALS = 3, 30
_PAIRS = 16
# A layout with more genes than this share of the evaluations could not be fitted, and is not tried.
_MOST_GENES = 0.25
# Smooth layouts are quick to fit and often stop at a poor optimum, so each starts several times.
_SMOOTH_STARTS, _SMOOTH_SHARE = 3, 3
_LAST_RATE = 0.1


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
        self.pairs = max(_PAIRS, round(math.sqrt(self.budget) / 32))
        self.batch = 2 * self.pairs + setup.deterministic
        every = starting_layouts(params.families, self.substrate)
        fitting = {name: list(filter(self._can_fit, layouts)) for name, layouts in every.items()}
        self.families = {name: layouts for name, layouts in fitting.items() if layouts} or every
        self.heats, self.refinements = list(self.families), params.refinements
        self.winners: list[Learner] = []
        self.best_layouts: list[Layout] = []
        self.rows: list[tuple[list[Table], Array]] = []
        self.race = self._next_race()

    def _can_fit(self, layout: Layout) -> bool:
        most = min(self.substrate.size, max(100, _MOST_GENES * self.budget))
        return count_genes(layout, self.substrate) <= most

    def _next_race(self) -> Race:
        if self.heats:
            return self._heat(self.heats.pop(0))
        entrants, self.winners = self.winners, []
        budget: float = self.budget - self.spent
        if len(entrants) > 1:
            self.best_layouts = [winner.layout for winner in entrants]
            budget = _FINAL * self.budget
        elif self.refinements:
            entrants += self._challengers(entrants[0])
            budget = (budget - _FINISH * self.budget) / self.refinements
            self.refinements -= 1
        return Race(entrants, budget, self.batch, self.setup.deterministic)

    def _heat(self, family: Family) -> Race:
        shares = {name: _SMOOTH_SHARE if name == "smooth" else 1 for name in self.families}
        budget = _HEATS * self.budget * shares[family] / sum(shares.values())
        layouts = self.families[family] * (_SMOOTH_STARTS if family == "smooth" else 1)
        count = len(layouts)
        while count > 1 and count * count_rounds(count) * self.batch > 2 * budget:
            count -= 1
        entrants = [Learner(layout, self.substrate) for layout in layouts[:count]]
        return Race(entrants, budget, self.batch, self.setup.deterministic)

    def _challengers(self, leader: Learner) -> list[Learner]:
        rng, found = self.setup.rng, list[Layout]()
        for _ in range(_PROPOSALS):
            others = [layouts[rng.integers(len(layouts))] for layouts in self.families.values()]
            new = refinement(leader.layout, self.best_layouts + others, self.substrate, rng)
            if new and new not in found and self._can_fit(new):
                found.append(new)
            if len(found) == _CHALLENGERS:
                break
        return [leader.extended(new) for new in found]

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
        limit, weights = self.substrate.max_weight, develop(learner.tables, vectors, self.substrate)
        return weights.clip(-limit, limit, out=weights)

    def tell(self, fitness: Array) -> None:
        self.spent, self.rows = self.spent + len(fitness), []
        learner, is_exact = self.race.trainee, self.setup.deterministic
        if learner is None:
            by_lot = not self.params.selection
            self.race.compared(self.setup.rng.random(len(fitness)) if by_lot else fitness)
        else:
            # Under noise the mean slows down in the second half, and so settles.
            late = min(max(2 * self.spent / self.budget - 1, 0), 1)
            learner.learn(
                self.noise, fitness[: 2 * self.pairs], 1 if is_exact else _LAST_RATE**late
            )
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
        leader = self.race.entrants[0]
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
    weights = develop(tables, vector[None], substrate)[0]
    return np.asarray(weights.clip(-substrate.max_weight, substrate.max_weight))
