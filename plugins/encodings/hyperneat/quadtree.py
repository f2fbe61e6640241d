"""ES-HyperNEAT's search for the cells that one fixed node should be joined to.

Cell 0 is the root, [-1, 1]², and the quarters of cell c are 4c + 1 to 4c + 4. The search reads
the weights between the fixed node and some probes: every cell's centre, and then the points beyond
the square that are neighbours of cells at its edge. Asking the CPPN for all of them at once is
quicker than asking for the needed ones in turn.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array

from .routines import unchecked_routine

ROOT = 0
CELLS = 1 + 4 + 16 + 64
_DIVISIBLE = 1 + 4 + 16
_LANES = 16


class Thresholds(NamedTuple):
    initial_depth: int
    max_depth: int
    division_threshold: float
    variance_threshold: float
    band_threshold: float


class Tree(NamedTuple):
    """The probes' `x` and `y`; each cell's level; and its neighbours left, right, below, above."""

    x: Array
    y: Array
    levels: Array
    neighbours: Array


class Search(NamedTuple):
    """Working space, `(CELLS,)`: which cells have quarters, a stack of cells, and those found."""

    divided: Array
    pending: Array
    found: Array


@cache
def whole_tree() -> Tree:
    cells = [(0.0, 0.0, 2.0, 1)]
    for cell in range(_DIVISIBLE):
        x, y, width, level = cells[cell]
        steps = (-width / 4, width / 4)
        cells += [(x + right, y + up, width / 2, level + 1) for right in steps for up in steps]
    probes = {(x, y): number for number, (x, y, _, _) in enumerate(cells)}
    neighbours = np.zeros((CELLS, 4), np.uint32)
    for cell, (x, y, width, _) in enumerate(cells[1:], 1):
        around = [(x - width, y), (x + width, y), (x, y - width), (x, y + width)]
        neighbours[cell] = [probes.setdefault(point, len(probes)) for point in around]
    points = np.pad(list(probes), [(0, -len(probes) % _LANES), (0, 0)]).T.astype(np.float32, "C")
    return Tree(points[0], points[1], np.array([cell[-1] for cell in cells]), neighbours)


@unchecked_routine
def find_cells(weights: Array, tree: Tree, thresholds: Thresholds, search: Search) -> int:
    """List in `search.found` the cells that lie in a band of the pattern. Returns their number."""
    _divide(weights, tree, thresholds, search.divided)
    search.pending[0] = ROOT
    pending, found = 1, 0
    while pending:
        pending -= 1
        first = _first_quarter(search.pending[pending])
        for cell in range(first, first + 4):
            if search.divided[cell] and (
                _leaf_variance(weights, cell, search.divided) > thresholds.variance_threshold
            ):
                search.pending[pending] = cell
                pending += 1
            else:
                # Listing every cell and counting only some spares a branch on chance.
                search.found[found] = cell
                in_band = _contrast(weights, cell, tree) > thresholds.band_threshold
                found += in_band & (weights[cell] != 0)
    return found


@harness.inline
def _divide(weights: Array, tree: Tree, thresholds: Thresholds, divided: Array) -> None:
    """Divide a cell's quarters too if it is shallow, or if their weights vary and depth remains."""
    divided[ROOT] = True
    for cell in range(_DIVISIBLE):
        first, level = _first_quarter(cell), tree.levels[cell]
        deeper = divided[cell] and level < thresholds.max_depth
        if deeper and level >= thresholds.initial_depth:
            deeper = _variance(weights, first, 4) > thresholds.division_threshold
        for quarter in range(first, first + 4):
            divided[quarter] = deeper


@harness.inline
def _leaf_variance(weights: Array, cell: int, divided: Array) -> Any:
    """A cell's quarters are divided all or none, so the leaves under it are numbered in a run."""
    first, count = _first_quarter(cell), 4
    while divided[first]:
        first, count = _first_quarter(first), 4 * count
    return _variance(weights, first, count)


@harness.inline
def _contrast(weights: Array, cell: int, tree: Tree) -> Any:
    """How far a cell's weight is from both its neighbours, on the axis where that is most."""
    here, around = weights[cell], tree.neighbours[cell]
    across = min(abs(here - weights[around[0]]), abs(here - weights[around[1]]))
    upwards = min(abs(here - weights[around[2]]), abs(here - weights[around[3]]))
    return max(across, upwards)


@harness.inline
def _variance(weights: Array, first: int, count: int) -> float:
    """Measured from the first weight, so that equal weights give exactly 0."""
    total = squares = 0.0
    for cell in range(first, first + count):
        difference = np.float64(weights[cell] - weights[first])
        total, squares = total + difference, squares + difference * difference
    return (squares - total * total / count) / count


@harness.inline
def _first_quarter(cell: Any) -> Any:
    return 4 * cell + 1
