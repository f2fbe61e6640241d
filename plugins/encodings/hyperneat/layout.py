"""A substrate with the lattice, as ES-HyperNEAT's search sees it.

A hidden node's number is its cell's in the quadtree. The inputs follow the cells, then the outputs.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

import harness
from harness import Array

from .quadtree import CELLS, whole_tree

# A node's link with the lattice's i-th node is weight `first + i * stride` of a network.
_NODE = np.dtype([("x", "f4"), ("y", "f4"), ("first", "i8"), ("stride", "i8")])


class Layout(NamedTuple):
    """The nodes, and in `ranks` each cell's place in the lattice's layer."""

    nodes: Array
    first_output: int
    ranks: Array
    deltas: bool
    max_weight: float


class Lattice(NamedTuple):
    """Its layer, and the blocks that the search leaves to plain HyperNEAT, such as biases."""

    layer: str
    plain_blocks: list[int]
    layout: Layout


@lru_cache(maxsize=4)
def find_lattice(substrate: harness.Substrate) -> Lattice:
    layer, tree = substrate.lattice, whole_tree()
    if layer is None:
        raise harness.Unsupported(
            "ES-HyperNEAT places its own hidden nodes, and needs a substrate that has the lattice "
            'for them; retina and gymnasium offer it with hidden = "lattice"'
        )
    places = {(x, y): rank for rank, (x, y) in enumerate(substrate.layers[layer].tolist())}
    centres = list(zip(tree.x[:CELLS].tolist(), tree.y[:CELLS].tolist(), strict=True))
    ranks = np.array([0, *(places[centre] for centre in centres[1:])])
    cells, inputs, outputs, plain_blocks = [], [], [], []
    for number, block in enumerate(substrate.blocks):
        start, (source, target) = substrate.slices[number].start, substrate.ends[number]
        if block.bias or layer not in (source, target):
            plain_blocks.append(number)
        elif source == target:
            cells = [(*at, start + ranks[cell] * len(places), 1) for cell, at in enumerate(centres)]
        elif target == layer:
            inputs += [(*at, start + i * len(places), 1) for i, at in enumerate(block.sources)]
        else:
            outputs += [(*at, start + i, block.shape[1]) for i, at in enumerate(block.targets)]
    if not (cells and inputs and outputs):
        raise harness.Unsupported("ES-HyperNEAT needs blocks into, within and out of the lattice")
    nodes = np.array(cells + inputs + outputs, _NODE)
    layout = Layout(nodes, CELLS + len(inputs), ranks, bool(substrate.deltas), substrate.max_weight)
    return Lattice(layer, plain_blocks, layout)
