"""Which tables are tried: the families that start the race, and the winner's refinements."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, permutations, product
from typing import Literal

import numpy as np

import harness

from .axes import DIRECT, NONE, Axes, Axis, fitted, is_scattered
from .tables import Table

Family = Literal["smooth", "local", "periodic", "symmetric", "unshared", "direct"]
Layout = tuple[tuple[int, Axes], ...]
"""The block and the axes of each table."""

_MOST_IN_A_FAMILY = 64


def _absolute(coordinates: Iterable[int], knots: int = 0) -> Axes:
    kind: Literal["smooth", "cells"] = "smooth" if knots else "cells"
    ends = [end for at in coordinates for end in ((at, NONE), (NONE, at))]
    return tuple(Axis(kind, source, target, n=knots) for source, target in ends)


def _convolution(along: Sequence[int], count: int, reach: int) -> Axes:
    """A window on these coordinates. The others are its channels."""
    windows = tuple(Axis("window", at, at, -1, reach) for at in along)
    return windows + _absolute(at for at in range(count) if at not in along)


def _rules(family: Family, count: int) -> Iterator[Axes]:
    """A family's members for `count` coordinates, the plainest first."""
    every = range(count)
    sets = (along for size in range(count, 0, -1) for along in combinations(every, size))
    subsets = list(islice(sets, _MOST_IN_A_FAMILY))
    if family == "smooth":
        for along in [*([at] for at in every), every]:
            yield _absolute(along, 2)
    elif family == "local":
        for along, reach in product(subsets, (1, 2, 4)):
            yield _convolution(along, count, reach)
    elif family == "periodic":
        for along, period in product(subsets, (2, 4)):
            phases = (Axis("period", target=at, n=period) for at in along)
            yield (*phases, *_convolution(along, count, 1))
    elif family == "unshared":
        for along in subsets:
            yield (*(Axis("cells", target=at) for at in along), *_convolution(along, count, 1))
    elif family == "symmetric":
        yield (Axis("distance", 0, 0, -1, 17),)
        yield tuple(Axis("period", at, at, -1) for at in every)
        for order in permutations(every):
            for signs in product((-1, 1), repeat=count):
                yield tuple(Axis("cells", at, order[at], signs[at]) for at in every)
    else:
        yield DIRECT


def _count_coordinates(substrate: harness.Substrate) -> int:
    return int(max(nodes.shape[1] for nodes in substrate.layers.values()))


def _lay_out(rule: Axes, substrate: harness.Substrate) -> Layout:
    """A rule on every block. Biases repeat as the other weights into their layer do."""
    blocks, layers = substrate.blocks, [target for _, target in substrate.ends]
    tables = []
    for block, layer in zip(blocks, layers, strict=True):
        axes = rule
        if block.bias:
            beside = (other for other, end in zip(blocks, layers, strict=True) if end == layer)
            model = max(beside, key=lambda other: other.size)
            axes = tuple(axis for axis in fitted(rule, model) if axis.source == NONE)
        tables.append(fitted(axes, block))
    return tuple(enumerate(tables))


def starting_layouts(
    names: Iterable[Family], substrate: harness.Substrate
) -> dict[Family, list[Layout]]:
    """Each family's layouts, less those that come to the same as an earlier one."""
    count = _count_coordinates(substrate)
    family_of: dict[Layout, Family] = {}
    for name in names:
        for rule in islice(_rules(name, count), _MOST_IN_A_FAMILY):
            family_of.setdefault(_lay_out(rule, substrate), name)
    return {
        name: [layout for layout, family in family_of.items() if family == name]
        for name in dict.fromkeys(family_of.values())
    }


def count_genes(layout: Layout, substrate: harness.Substrate) -> int:
    return sum(Table(substrate, *table).size for table in layout)


def _finer(axis: Axis) -> Axis:
    """Halve the steps of a smooth axis, and double a window or a period."""
    return axis._replace(n=2 * axis.n - (axis.kind in ("smooth", "distance")))


def refinement(
    layout: Layout,
    others: list[Layout],
    substrate: harness.Substrate,
    rng: np.random.Generator,
) -> Layout:
    """New tables for a layout, on some of its blocks. There may be none.

    They are finer forms of its own, or another layout's, or a splice of the two.
    """
    other = others[rng.integers(len(others))]
    # On scattered nodes a spliced table could take far more memory to read than its block has.
    move = rng.integers(2 if any(map(is_scattered, substrate.layers.values())) else 3)
    if move == 0:
        tables = [(number, tuple(map(_finer, axes))) for number, axes in layout]
    elif move == 1:
        tables = list(other)
    else:
        # One coordinate is read as in the other layout, and the rest as before.
        at, theirs = rng.integers(_count_coordinates(substrate)), dict(other)
        tables = [
            (number, tuple(a for a in axes if at not in (a.source, a.target)) + spliced)
            for number, axes in layout
            if (spliced := tuple(a for a in theirs[number] if at in (a.source, a.target)))
            and not {"nodes", "distance"} & {axis.kind for axis in axes + spliced}
        ]
    is_chosen = rng.random(len(substrate.blocks)) < rng.choice([0.3, 1])
    new = ((n, fitted(axes, substrate.blocks[n])) for n, axes in tables if is_chosen[n])
    return tuple(table for table in dict.fromkeys(new) if table not in layout)
