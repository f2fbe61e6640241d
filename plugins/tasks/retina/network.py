"""Where the nodes lie. Each module owns an equal strip of the x axis, in every layer."""

import numpy as np

import harness
from harness import Array, Layer


def _tiled(modules: int, columns: int, heights: list[int]) -> Array:
    """A little grid for each module, row by row, with its columns spread evenly over its strip."""
    module, row, column = np.indices((modules, len(heights), columns)).reshape(3, -1)
    x = (2 * (module * columns + column) + 1) / (modules * columns) - 1
    return np.stack([x, np.take(heights, row)], axis=1)


def layered(modules: int) -> harness.Network:
    patches = _tiled(modules, 2, [1, -1])
    return harness.Network(
        [
            Layer("inputs", patches),
            Layer("hidden1", patches, "tanh", bias=True),
            Layer("hidden2", _tiled(modules, 2, [0]), "tanh", bias=True),
            Layer("outputs", _tiled(modules, 1, [0]), "tanh", bias=True),
        ],
        deltas=True,
    )


def on_lattice(modules: int) -> harness.Network:
    return harness.Network(
        [
            Layer("inputs", _tiled(modules, 4, [-1])),
            Layer("lattice", harness.lattice(), "tanh", bias=True, upward=True),
            Layer("outputs", _tiled(modules, 1, [1]), "tanh", bias=True),
        ]
    )


def module_of(nodes: Array, modules: int) -> Array:
    return np.asarray((nodes[:, 0] + 1) / 2 * modules, int)


def links(substrate: harness.Substrate, modules: int) -> Array:
    """`(2, size)`, 0 or 1: the weights that join two nodes, and those within one module."""
    masks = np.zeros((2, substrate.size), np.float32)
    for block, (joins, stays) in zip(
        substrate.blocks, substrate.split(masks).values(), strict=True
    ):
        sources, targets = block.sources, block.targets
        joins[:] = sources[:, 1, None] < targets[:, 1] if block.upward else not block.bias
        stays[:] = joins * (module_of(sources, modules)[:, None] == module_of(targets, modules))
    return masks
