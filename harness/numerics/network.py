"""A network of named layers: its substrate, its forward pass and its description as JSON."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harness.api.arrays import Array
from harness.api.errors import BadInput, suggest
from harness.api.substrate import Block, Substrate, as_nodes

from . import approx
from .kernels import kernel

FORMAT = 1
# Networks are run a few at a time, so that about this many node values stay in the cache.
_CACHED_VALUES = 2**17
_FEW_CASES = 32


@kernel
def _tanh_float32(values: Array) -> None:
    for i in range(len(values)):
        values[i] = approx.tanh(values[i])


def _tanh(x: Array) -> None:
    if x.dtype == np.float32:
        _tanh_float32(x.ravel("K"))  # four times as fast as NumPy's
    else:
        np.tanh(x, out=x)


def _weigh(matrices: Array, values: Array) -> Array:
    """Sums `(n, targets, cases)`. With few cases, BLAS is quicker on the transposed product."""
    is_few = values.shape[-1] < _FEW_CASES
    return np.asarray((values.mT @ matrices).mT if is_few else matrices.mT @ values)


# Each works in place, on an array with no gaps.
ACTIVATIONS: Mapping[str, Callable[[Array], object]] = {
    "linear": lambda x: x,
    "tanh": _tanh,
    "relu": lambda x: np.maximum(x, 0, out=x),
    "sigmoid": lambda x: np.copyto(x, 0.5 + 0.5 * np.tanh(0.5 * x)),
    "step": lambda x: np.greater(x, 0, out=x),
}


class Layer:
    """Nodes at `(nodes, axes)` coordinates, which apply `activation` to their summed inputs.

    With `upward`, each node also hears those below it on the last axis; list the nodes from the
    bottom up. With `pool`, the nodes are that many equal runs, such as the positions of a
    convolution, and the layer passes on their maximum: one run's worth of values.
    """

    def __init__(
        self,
        name: str,
        nodes: ArrayLike,
        activation: str = "linear",
        *,
        bias: bool = False,
        upward: bool = False,
        pool: int = 1,
    ) -> None:
        self.name, self.nodes, self.activation = name, as_nodes(nodes), activation
        self.bias, self.upward, self.pool = bool(bias), bool(upward), int(pool)
        if activation not in ACTIVATIONS:
            fix = suggest(activation, ACTIVATIONS)
            raise BadInput(f"layer {name!r}: unknown activation {activation!r}; {fix}")
        if pool < 1 or len(self.nodes) % pool:
            raise BadInput(f"layer {name!r}: pool must divide {len(self.nodes)} nodes, got {pool}")
        rises = np.diff(self.nodes[:, -1])
        if upward and (rises < 0).any():
            raise BadInput(f"layer {name!r} is upward, so sort its nodes by their last coordinate")
        self.levels = [0, *(np.flatnonzero(rises) + 1).tolist(), len(self.nodes)]
        """Where each row of nodes at one height begins, and where the last ends."""
        self.width = len(self.nodes) // pool
        """How many values it passes on."""

    def connect(self, target: "Layer", name: str) -> Block:
        """The block from this layer to another. A pooled value lies amid its nodes."""
        layer, nodes = self.name, self.nodes
        if self.pool > 1:
            layer = f"{layer}-pooled"
            nodes = nodes.reshape(self.pool, self.width, -1).mean(axis=0).round(12)
        return Block(name, nodes, target.nodes, source_layer=layer, target_layer=target.name)

    def own_blocks(self) -> list[Block]:
        """The blocks that come from no other layer."""
        name, nodes, blocks = self.name, self.nodes, []
        if self.upward:
            ends: dict[str, Any] = {"source_layer": name, "target_layer": name}
            blocks.append(Block(f"{name}-upward", nodes, nodes, **ends, upward=True))
        if self.bias:
            origin = np.zeros((1, nodes.shape[1]))
            blocks.append(Block(f"{name}-bias", origin, nodes, target_layer=name, bias=True))
        return blocks

    def respond(self, sums: Array, matrices: Mapping[str, Array]) -> Array:
        """What the layer passes on. `sums`, `(n, nodes, cases)`, came from other layers."""
        activate = ACTIVATIONS[self.activation]
        if self.bias:
            sums += matrices[f"{self.name}-bias"].mT
        if self.upward:
            links = matrices[f"{self.name}-upward"]
            for start, stop in pairwise(self.levels):
                level = _weigh(links[:, :start, start:stop], sums[:, :start])
                level += sums[:, start:stop]
                activate(level)
                sums[:, start:stop] = level
            return self._pooled(sums)
        # No activation ever falls, so pooling first gives the same values for less work.
        values = self._pooled(sums)
        activate(values)
        return values

    def _pooled(self, values: Array) -> Array:
        if self.pool == 1:
            return values
        return np.asarray(values.reshape(len(values), self.pool, self.width, -1).max(axis=1))

    def describe(self) -> dict[str, Any]:
        """The layer as JSON."""
        keys = ("name", "activation", "bias", "upward", "pool")
        return {key: getattr(self, key) for key in keys} | {"nodes": self.nodes.tolist()}


class Network:
    """Layers and their `(source, target)` connections; by default each layer feeds the next.

    The layers that nothing feeds are the inputs, and the last layer is the output. Each layer's
    weights follow those of the layer before: its connections, its upward links, then its biases.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        connections: Sequence[Sequence[str]] | None = None,
        deltas: bool = False,
        max_weight: float = 3.0,
    ) -> None:
        self.layers = {layer.name: layer for layer in layers}
        pairs = pairwise(self.layers) if connections is None else connections
        self.connections = [(source, target) for source, target in pairs]
        self._check_names([layer.name for layer in layers])
        self.feeds: dict[str, dict[str, str]] = {}
        """For each layer but the inputs: the layers that feed it, and by which block."""
        self.inputs: dict[str, slice] = {}
        """Each input layer's place in a row of inputs."""
        self.n_inputs = 0
        """The number of values in a row of inputs."""
        self.n_outputs = layers[-1].width
        """The number of values that the output layer gives."""
        blocks = []
        for name, layer in self.layers.items():
            if sources := [source for source, target in self.connections if target == name]:
                feeds = {each: f"{each}-{name}" if len(sources) > 1 else name for each in sources}
                blocks += [self.layers[each].connect(layer, block) for each, block in feeds.items()]
                blocks += layer.own_blocks()
                self.feeds[name] = feeds
            elif layer.own_blocks() or layer.pool > 1 or layer.activation != "linear":
                raise BadInput(
                    f"nothing feeds layer {name!r}, so it is an input; connect a layer to it, "
                    "or give it only a name and nodes"
                )
            else:
                self.inputs[name] = slice(self.n_inputs, self.n_inputs + layer.width)
                self.n_inputs += layer.width
        self.substrate = Substrate(blocks, deltas, max_weight)
        """A connection's block has its target's name, or `SOURCE-TARGET` if that has several."""

    def _check_names(self, names: list[str]) -> None:
        if len(names) < 2 or len(names) != len(self.layers):
            raise BadInput(f"expected two or more layers, each with its own name, got {names}")
        for source, target in self.connections:
            for name in {source, target}.difference(names):
                raise BadInput(f"connections: unknown layer {name!r}; {suggest(name, names)}")
            if names.index(source) >= names.index(target):
                raise BadInput(f"connections: {source!r} feeds {target!r}, so list it earlier")
        if len(set(self.connections)) < len(self.connections):
            raise BadInput(f"connections: list each only once, got {self.connections}")
        if names[-1] not in {target for _, target in self.connections}:
            raise BadInput(f"connections: nothing feeds the output layer {names[-1]!r}; add one")

    def forward(self, weights: Array, inputs: ArrayLike, layer: str | None = None) -> Array:
        """The values `(n, cases, nodes)` of the output layer, or of the one named.

        `weights` is `(n, substrate.size)`, is not copied, and sets the precision. `inputs` is
        `(cases, n_inputs)` for all networks alike, or `(n, cases, n_inputs)`.
        """
        given = np.asarray(inputs, np.result_type(weights, np.float32))
        self._check_shapes(weights.shape, given.shape)
        wanted = self.layers[layer or next(reversed(self.layers))]
        # Cases run along the last axis, so that even a narrow layer fills the vector registers.
        columns, cases = np.ascontiguousarray(given.mT), given.shape[-2]
        outputs = np.empty((len(weights), wanted.width, cases), given.dtype)
        widest = max(len(self.layers[name].nodes) for name in self.feeds)
        step = max(1, _CACHED_VALUES // max(1, widest * cases))
        for first in range(0, len(weights), step):
            few = slice(first, first + step)
            values = self._run(weights[few], columns[few] if columns.ndim == 3 else columns)
            outputs[few] = values[wanted.name]
        return outputs.mT

    def _check_shapes(self, weights: tuple[int, ...], inputs: tuple[int, ...]) -> None:
        if weights[1:] != (self.substrate.size,):
            raise ValueError(f"expected weights of shape (n, {self.substrate.size}), got {weights}")
        if len(inputs) < 2 or inputs[-1] != self.n_inputs or inputs[:-2] not in ((), weights[:1]):
            raise ValueError(
                f"expected inputs of shape (cases, {self.n_inputs}) or "
                f"({weights[0]}, cases, {self.n_inputs}), got {inputs}"
            )

    def _run(self, weights: Array, columns: Array) -> dict[str, Array]:
        """Every layer's values, `(n, nodes, cases)`."""
        matrices = self.substrate.split(weights)
        values = {name: columns[..., span, :] for name, span in self.inputs.items()}
        for name, feeds in self.feeds.items():
            first, *others = (
                _weigh(matrices[block], values[each]) for each, block in feeds.items()
            )
            values[name] = self.layers[name].respond(sum(others, first), matrices)
        return values

    def describe(self) -> dict[str, Any]:
        """Plain JSON that, with a row of weights, is all that it takes to run the network."""
        return {
            "format": FORMAT,
            "layers": [layer.describe() for layer in self.layers.values()],
            "connections": [list(pair) for pair in self.connections],
            "deltas": bool(self.substrate.deltas),
            "max_weight": self.substrate.max_weight,
        }

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "Network":
        """The network that `describe` described."""
        if (found := description.get("format")) != FORMAT:
            raise BadInput(f"the network has format {found}, and this harness reads {FORMAT}")
        layers = [Layer(**layer) for layer in description["layers"]]
        return cls(layers, *(description[key] for key in ("connections", "deltas", "max_weight")))
