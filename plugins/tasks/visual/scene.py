"""Where the two shapes may stand. A cell is numbered row-major; a shape's place is its corner's."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harness import Array

# With more placements than this, the test takes a fixed sample of this many.
MAX_TEST_TRIALS = 50_000


class Trials(NamedTuple):
    """The top left cells of the two shapes' boxes, each uint32 `(networks, trials)`."""

    targets: Array
    distractors: Array


class _Placements(NamedTuple):
    """Target `i` goes with `counts[i]` of the distractors, from `firsts[i]` on."""

    targets: Array
    firsts: Array
    counts: Array
    distractors: Array


class Scene:
    """A square field with a target anywhere, and a distractor whose box covers none of it."""

    def __init__(self, size: int, target: Array, distractor: Array) -> None:
        self.size, self.target, self.distractor = size, target, distractor
        self.middle = (np.array(target.shape) - 1) / 2

    def lit_cells(self, shape: Array) -> Array:
        """A shape's cells when it stands in the field's top left corner."""
        rows, columns = np.nonzero(shape)
        return (rows * self.size + columns).astype(np.uint32)

    def locate(self, cells: Array) -> Array:
        """Rows and columns, `(..., 2)`."""
        return np.stack(np.divmod(cells, self.size), axis=-1)

    def _corners(self, shape: Array) -> Array:
        rows, columns = self.size + 1 - np.array(shape.shape)
        return np.arange(self.size**2, dtype=np.uint32).reshape(self.size, -1)[:rows, :columns]

    @cached_property
    def clear(self) -> Array:
        """For each offset of the distractor from the target, whether it may stand there."""
        margins = [(self.size - length,) * 2 for length in self.target.shape]
        boxes = sliding_window_view(np.pad(self.target, margins), self.distractor.shape)
        return np.asarray(~boxes.any(axis=(2, 3)))

    @cached_property
    def _placements(self) -> _Placements:
        targets, distractors = self._corners(self.target), self._corners(self.distractor)
        allowed = sliding_window_view(self.clear, distractors.shape)[::-1, ::-1]
        counts = allowed.sum(axis=(2, 3))
        targets, counts = targets[counts > 0], counts[counts > 0]
        partners = np.broadcast_to(distractors, allowed.shape)[allowed]
        return _Placements(targets, counts.cumsum() - counts, counts, partners)

    def sample(self, networks: int, trials: int, rng: np.random.Generator) -> Trials:
        """Each network's own trials: first the target is placed, then the distractor."""
        places = self._placements
        chosen = rng.integers(len(places.targets), size=(networks, trials))
        partner = (rng.random(chosen.shape) * places.counts[chosen]).astype(np.intp)
        return Trials(places.targets[chosen], places.distractors[places.firsts[chosen] + partner])

    @cached_property
    def test_set(self) -> tuple[Trials, Array]:
        """The trials that test one network, and the chance of each."""
        places = self._placements
        if len(places.distractors) > MAX_TEST_TRIALS:
            trials = self.sample(1, MAX_TEST_TRIALS, np.random.default_rng(0))
            # In order, successive trials share most of their weights, which stay in the cache.
            order = np.lexsort((trials.distractors[0], trials.targets[0]))
            trials = Trials(*(corners.take(order, axis=1) for corners in trials))
            return trials, np.full(MAX_TEST_TRIALS, 1 / MAX_TEST_TRIALS)
        trials = Trials(places.targets.repeat(places.counts)[None], places.distractors[None])
        return trials, (1 / (places.counts * len(places.targets))).repeat(places.counts)

    def distance_of_guess(self, guesses: Array) -> float:
        """The tested distance of answers given as rows and columns: one, or one for each trial."""
        trials, chances = self.test_set
        misses = guesses - (self.locate(trials.targets[0]) + self.middle)
        return float((np.hypot(*misses.T) * chances).sum())

    def centres_of_mass(self) -> Array:
        """The mean row and column of all lit cells, for each trial of the test."""
        trials, _ = self.test_set
        moments = [
            self.locate(corners[0]) * shape.sum() + np.argwhere(shape).sum(axis=0)
            for corners, shape in zip(trials, (self.target, self.distractor), strict=True)
        ]
        return np.asarray(sum(moments) / (self.target.sum() + self.distractor.sum()))
