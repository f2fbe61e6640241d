"""An axis reads one number off each connection, and so finds it a place in a table."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

import harness
from harness import Array

Kind = Literal["cells", "smooth", "window", "period", "distance", "nodes"]
NONE = -1


class Axis(NamedTuple):
    """The target's coordinate number `target` plus `sign` times the source's; either may be NONE.

    cells     an entry for each value that it takes
    smooth    `n` entries, with straight lines between them
    window    an entry for each value within `n` nodes of 0, and no weight beyond
    period    `n` entries that repeat; with an `n` of 0 they wrap around the layer, as on a ring
    distance  as `smooth`, but of the distance between the two nodes
    nodes     an entry for each node of one end, wherever it lies
    """

    kind: Kind
    source: int = NONE
    target: int = NONE
    sign: int = 1
    n: int = 0

    @property
    def is_relative(self) -> bool:
        return NONE not in (self.source, self.target)


Axes = tuple[Axis, ...]
DIRECT: Axes = (Axis("nodes", source=0), Axis("nodes", target=0))


def _count_values(nodes: Array) -> Array:
    return np.array([len(np.unique(column)) for column in nodes.T.round(6)], float)


def is_scattered(nodes: Array) -> bool:
    """Whether the nodes fill little of the grid that their coordinates span."""
    return bool(_count_values(nodes).prod() > 4 * len(nodes))


def _count_levels(nodes: Array, coordinate: int) -> int:
    """How many values a coordinate takes. Scattered nodes count as a grid of twice as many."""
    if not 0 <= coordinate < nodes.shape[1]:
        return 1
    counts = _count_values(nodes)
    if is_scattered(nodes):
        counts = counts.clip(max=np.ceil((2 * len(nodes)) ** (1 / (counts > 1).sum())))
    return int(counts[coordinate])


def _levels(axis: Axis, block: harness.Block) -> tuple[int, int]:
    return _count_levels(block.sources, axis.source), _count_levels(block.targets, axis.target)


def fitted(axes: Iterable[Axis], block: harness.Block) -> Axes:
    """What these axes come to on a block, in a standard form, so that equal tables look equal.

    A coordinate that does not vary drops out. Of two axes that read the same, the later one stays.
    """
    kept: dict[tuple[int, int, int], Axis] = {}
    for axis in axes:
        if axis.kind not in ("nodes", "distance"):
            sources, targets = _levels(axis, block)
            axis = axis._replace(
                source=axis.source if sources > 1 else NONE,
                target=axis.target if targets > 1 else NONE,
                sign=axis.sign if min(sources, targets) > 1 else 1,
            )
            if axis.kind == "period" and not axis.n:
                axis = axis._replace(n=max(sources, targets))
            entries = 2 * axis.n + 1 if axis.kind == "window" else axis.n
            # On scattered nodes, smooth axes are read together, and `cells` would come between.
            is_merged = axis.kind == "smooth" and is_scattered(_end(axis, block))
            is_finest = entries >= sources + targets - 1 and not is_merged
            if is_finest or (axis.kind == "window" and not axis.is_relative):
                axis = axis._replace(kind="cells", n=0)
        if axis.source != NONE or axis.target != NONE:
            kept[axis.target, axis.source, axis.sign] = axis
    return tuple(kept[key] for key in sorted(kept))


def _read(axis: Axis, block: harness.Block) -> tuple[Array, Array]:
    """The values that the axis takes, and which of them each connection has."""
    if axis.kind == "distance":
        pairs = zip(block.sources.T, block.targets.T, strict=False)
        distances = np.sqrt(sum((target - source[:, None]) ** 2 for source, target in pairs))
        # Hundredths are fine enough, and spare sorting a large block.
        which = np.rint(100 * distances).astype(np.uint32)
        return np.arange(which.max() + 1) / 100, which
    (sources, of_source), (targets, of_target) = (
        np.unique(np.zeros(1) if at == NONE else nodes[:, at].round(6), return_inverse=True)
        for nodes, at in ((block.sources, axis.source), (block.targets, axis.target))
    )
    values, which = np.unique(
        (targets + axis.sign * sources[:, None]).round(5), return_inverse=True
    )
    return values, which.astype(np.uint32)[np.ix_(of_source, of_target)]


def _end(axis: Axis, block: harness.Block) -> Array:
    return block.targets if axis.source == NONE else block.sources


def choose_knots(axis: Axis, block: harness.Block) -> Array:
    """Where the entries lie along the axis."""
    if axis.kind == "nodes":
        return _end(axis, block)
    values, _ = _read(axis, block)
    sources, targets = _levels(axis, block)
    if axis.kind in ("smooth", "distance"):
        return np.unique(np.linspace(values[0], values[-1], axis.n))
    most = sources + targets - 1
    if axis.kind == "window":
        spacing = min(
            np.ptp(block.sources[:, axis.source]) / (sources - 1),
            np.ptp(block.targets[:, axis.target]) / (targets - 1),
        )
        reach = max(1.01 * axis.n * spacing, np.sort(np.abs(values))[1])
        values, most = values[np.abs(values) <= reach], 2 * axis.n + 1
    return values if len(values) <= most else np.linspace(values[0], values[-1], most)


def count_entries(axis: Axis, knots: Array) -> int:
    return axis.n if axis.kind == "period" else len(knots)


def locate(axis: Axis, knots: Array, block: harness.Block) -> tuple[Array, Array | None]:
    """Each connection's place along the axis, and each place's mixture of the entries.

    The mixture is `(places, entries)`, or None if the places are the entries themselves.
    """
    if axis.kind == "nodes":
        nodes = _end(axis, block)
        places = np.arange(len(nodes))
        if not np.array_equal(nodes, knots):
            places = np.square(nodes[:, None] - knots).sum(axis=2).argmin(axis=1)
        return places[None] if axis.source == NONE else places[:, None], None
    values, which = _read(axis, block)
    entries = np.eye(count_entries(axis, knots), dtype=np.float32)
    if axis.kind in ("smooth", "distance"):
        mixture = np.stack([np.interp(values, knots, entry) for entry in entries], axis=1)
        return which, mixture.astype(np.float32)
    nearest = np.searchsorted((knots[1:] + knots[:-1]) / 2, values).astype(np.uint32)
    if axis.kind != "window":
        return (nearest % len(entries))[which], None
    # One more place, which mixes nothing, is for all that lies beyond the window.
    margin = 0.499 * np.diff(knots).max()
    nearest[(values < knots[0] - margin) | (values > knots[-1] + margin)] = len(entries)
    return nearest[which], np.vstack([entries, 0 * entries[:1]])
