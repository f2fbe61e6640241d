"""A layered substrate, and its forward pass for many networks at once."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

import harness
from harness import Array

Layer = int | Sequence[float] | Sequence[Sequence[float]]


def layered_substrate(layers: Mapping[str, Layer]) -> harness.Substrate:
    """Two blocks for each layer after the first: from the layer before it, and from a bias.

    A layer is its nodes' coordinates, or a number of nodes to spread along the first axis.
    """
    given = {
        name: np.reshape(layer, (len(layer), -1))
        for name, layer in layers.items()
        if not isinstance(layer, int)
    }
    counts = {name: nodes.shape[1] for name, nodes in given.items()}
    if len(set(counts.values())) > 1:
        raise harness.BadInput(f"coordinates: give all layers one number of axes, not {counts}")
    axes = max(counts.values(), default=1)
    nodes = {
        name: harness.grid(layer, *[1] * (axes - 1)) if isinstance(layer, int) else given[name]
        for name, layer in layers.items()
    }
    blocks = []
    for before, name in pairwise(nodes):
        blocks += [
            harness.Block(name, nodes[before], nodes[name]),
            harness.Block(f"{name}-bias", np.zeros((1, axes)), nodes[name]),
        ]
    return harness.Substrate(blocks)


class Networks:
    """`n` networks, each of which answers its own row of inputs."""

    def __init__(self, substrate: harness.Substrate, weights: Array) -> None:
        blocks = list(substrate.split(weights.astype(np.float64)).values())
        self._layers = list(zip(blocks[::2], blocks[1::2], strict=True))

    def __call__(self, inputs: Array) -> Array:
        """The output nodes' summed inputs, `(n, outputs)`. Hidden nodes apply tanh."""
        values = inputs[:, None]
        for weights, bias in self._layers[:-1]:
            values = np.tanh(values @ weights + bias)
        weights, bias = self._layers[-1]
        return np.asarray(values @ weights + bias)[:, 0]
