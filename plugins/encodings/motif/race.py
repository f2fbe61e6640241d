"""Successive halving: learners train in turn, and after each round the worse half drop out."""

import math

import numpy as np

from harness import Array

from .learner import Learner, by_rank

# Under noise, entrants are compared repeatedly, for about this share of their evaluations.
_COMPARING, _FEWEST_COMPARISONS, _MOST_COMPARISONS = 0.05, 2, 32


class Race:
    """Says whose turn it is, for about `budget` evaluations. A lone entrant trains throughout."""

    def __init__(self, entrants: list[Learner], budget: float, batch: int, is_exact: bool) -> None:
        self.entrants, self.batch, self.is_exact = entrants, batch, is_exact
        self.round_budget = budget / max(1, math.ceil(math.log2(len(entrants))))
        self._start_round()

    def _start_round(self) -> None:
        count = len(self.entrants)
        each = self.round_budget / count
        repeats = int(np.clip(_COMPARING * each, _FEWEST_COMPARISONS, _MOST_COMPARISONS))
        self.comparisons = 0 if count == 1 else 1 if self.is_exact else repeats
        self.turns = count * max(1, round((each - self.comparisons) / self.batch))
        self.places = np.zeros(count)

    @property
    def is_over(self) -> bool:
        return not self.turns and not self.comparisons

    @property
    def trainee(self) -> Learner | None:
        """Who trains next, or None if the next batch is to compare the entrants."""
        return self.entrants[-self.turns % len(self.entrants)] if self.turns else None

    def trained(self) -> None:
        self.turns -= 1

    def compared(self, fitness: Array) -> None:
        self.places += by_rank(fitness, np.arange(len(fitness)))
        self.comparisons -= 1
        if not self.comparisons:
            # The earlier entrant, which is the plainer one, wins a tie.
            order = np.argsort(self.places, kind="stable")
            self.entrants = [self.entrants[i] for i in order[: (len(order) + 1) // 2]]
            if len(self.entrants) > 1:
                self._start_round()
