"""Lays out the controller's layers."""

from collections.abc import Sequence

import numpy as np

import harness
from harness import Array, Layer

Nodes = int | Sequence[float] | Sequence[Sequence[float]]
"""A layer's coordinates, or a number of nodes to spread along the first axis."""


def _place(nodes: Nodes, axes: int) -> Array:
    if isinstance(nodes, int):
        return harness.grid(nodes, *[1] * (axes - 1))
    return np.reshape(nodes, (len(nodes), -1))


def _join(inputs: Array, hidden: Sequence[Layer], outputs: Array) -> harness.Network:
    return harness.Network([Layer("inputs", inputs), *hidden, Layer("outputs", outputs, bias=True)])


def layered(inputs: Nodes, hidden: Sequence[Nodes], outputs: Nodes) -> harness.Network:
    inner = {f"hidden{depth}": nodes for depth, nodes in enumerate(hidden, 1)}
    counts = {
        name: _place(nodes, 1).shape[1]
        for name, nodes in {"inputs": inputs, **inner, "outputs": outputs}.items()
        if not isinstance(nodes, int)
    }
    if len(set(counts.values())) > 1:
        raise harness.BadInput(f"coordinates: give all layers one number of axes, not {counts}")
    axes = max(counts.values(), default=1)
    layers = [Layer(name, _place(nodes, axes), "tanh", bias=True) for name, nodes in inner.items()]
    return _join(_place(inputs, axes), layers, _place(outputs, axes))


def _on_edge(key: str, nodes: Nodes, y: int) -> Array:
    given = _place(nodes, 1)
    if given.shape[1] > 2 or (given[:, 1:] != y).any():
        raise harness.BadInput(
            f"{key}: beside the lattice they lie at y = {y}; give only each node's x, as in [-1, 1]"
        )
    return np.insert(given[:, :1], 1, y, axis=1)


def on_lattice(inputs: Nodes, outputs: Nodes) -> harness.Network:
    lattice = Layer("lattice", harness.lattice(), "tanh", bias=True, upward=True)
    return _join(_on_edge("inputs", inputs, -1), [lattice], _on_edge("outputs", outputs, 1))
