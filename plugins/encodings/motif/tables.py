"""From genes to weights. A block's weights are the sum of its tables, each read along its axes."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

import harness
from harness import Array

from .axes import Axes, Axis, choose_knots, count_entries, locate

FORMAT = 1


class Table:
    """A table's place and shape. Its entries are genes, which are kept elsewhere."""

    def __init__(
        self, substrate: harness.Substrate, block: int, axes: Axes, knots: list[Array] | None = None
    ) -> None:
        self.block, self.span = substrate.blocks[block], substrate.slices[block]
        self.number, self.axes = block, axes
        self.knots = knots or [choose_knots(axis, self.block) for axis in axes]
        self.shape = tuple(map(count_entries, axes, self.knots))
        self.size = math.prod(self.shape)

    @cached_property
    def _reading(self) -> tuple[list[tuple[int, Array | None]], Array]:
        """The mixtures that spread the entries over places, and each connection's place."""
        located = [locate(*pair, self.block) for pair in zip(self.axes, self.knots, strict=True)]
        steps, place = [], np.zeros(self.block.shape, np.uint32)
        for entries, (along, mixture) in _merge_ends(list(zip(self.shape, located, strict=True))):
            place *= entries if mixture is None else len(mixture)
            place += along.astype(np.uint32, copy=False)
            steps.append((entries, mixture))
        return steps, place.ravel()

    def write(self, genes: Array, weights: Array, is_added: bool, limit: float) -> None:
        """Put the pattern of each row of `(n, size)` genes in that row of weights, and clip it."""
        steps, place = self._reading
        spread = genes
        for entries, mixture in steps:
            # The first axis is spread, and becomes the last, so that all end in their order.
            spread = spread.reshape(len(genes), entries, -1).swapaxes(1, 2)
            if mixture is not None:
                spread = spread.reshape(-1, entries) @ mixture.T
        spread = harness.as_float32(spread.reshape(len(genes), -1))
        _look_up(spread, place, weights, self.span.start, is_added, np.float32(limit))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_reading"}


_Located = tuple[int, tuple[Array, Array | None]]


def _merge_ends(located: list[_Located]) -> list[_Located]:
    """Neighbouring smooth axes of one end become one, with a place for each node.

    Scattered nodes would otherwise need a place for every combination of their coordinates.
    """
    merged = located[:1]
    for entries, (along, mixture) in located[1:]:
        before, (earlier, first) = merged[-1]
        if first is None or mixture is None or earlier.shape != along.shape or 1 not in along.shape:
            merged.append((entries, (along, mixture)))
            continue
        both = first[earlier.ravel(), :, None] * mixture[along.ravel(), None]
        nodes = np.arange(along.size).reshape(along.shape)
        merged[-1] = before * entries, (nodes, both.reshape(along.size, -1))
    return merged


@harness.kernel
def _look_up(
    spread: Array, place: Array, weights: Array, first: int, is_added: bool, limit: Any
) -> None:
    for row in range(len(spread)):
        values, out = spread[row], weights[row, first : first + len(place)]
        for i in range(len(place)):
            total = values[place[i]] + (out[i] if is_added else np.float32(0))
            out[i] = min(max(total, -limit), limit)


def bounds(tables: Sequence[Table]) -> Array:
    """Where each table's genes begin in a vector, and where the last one's end."""
    return np.cumsum([0, *(table.size for table in tables)])


def develop(tables: Sequence[Table], vectors: Array, weights: Array, limit: float) -> Array:
    """Fill a row of float32 weights from each vector. Every block must have a table."""
    blocks = [table.number for table in tables]
    for i, (table, first) in enumerate(zip(tables, bounds(tables), strict=False)):
        is_added, is_last = table.number in blocks[:i], table.number not in blocks[i + 1 :]
        genes = vectors[:, first : first + table.size]
        table.write(genes, weights, is_added, limit if is_last else math.inf)
    return weights


def to_json(tables: Sequence[Table], vector: Array, substrate: harness.Substrate) -> harness.Genome:
    return {
        "format": FORMAT,
        "blocks": [
            {"name": block.name, "coordinates": _count_coordinates(block)}
            for block in substrate.blocks
        ],
        "tables": [
            {
                "block": table.number,
                "axes": [
                    axis._asdict() | {"knots": knots.tolist()}
                    for axis, knots in zip(table.axes, table.knots, strict=True)
                ],
                "entries": vector[first : first + table.size].reshape(table.shape).tolist(),
            }
            for table, first in zip(tables, bounds(tables), strict=False)
        ],
    }


def from_json(genome: harness.Genome, substrate: harness.Substrate) -> tuple[list[Table], Array]:
    if genome.get("format") != FORMAT:
        raise harness.Unsupported(f"expected a genome of format {FORMAT}: {genome.get('format')}")
    expected = [block["coordinates"] for block in genome["blocks"]]
    found = [_count_coordinates(block) for block in substrate.blocks]
    if found != expected:
        raise harness.Unsupported(
            f"the genome is for blocks with {expected} source and target coordinates, not {found}"
        )
    tables = [
        Table(
            substrate,
            table["block"],
            tuple(map(axis_of, table["axes"])),
            [np.array(axis["knots"]) for axis in table["axes"]],
        )
        for table in genome["tables"]
    ]
    entries = [np.ravel(table["entries"]) for table in genome["tables"]]
    return tables, np.concatenate(entries, dtype=np.float32)


def axis_of(record: dict[str, Any]) -> Axis:
    return Axis(*(record[field] for field in Axis._fields))


def _count_coordinates(block: harness.Block) -> list[int]:
    return [block.sources.shape[1], block.targets.shape[1]]
