"""The geometry of a network: which nodes there are, and which are connected."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .arrays import Array, read_only
from .errors import BadInput

# Encodings' frequencies, widths and mutation steps are chosen for coordinates that span [-1, 1].
_FARTHEST, _NARROWEST_LAYER, _NARROWEST_AXIS, _ROUNDING = 1.5, 0.1, 0.25, 1e-12


def grid(*shape: int) -> Array:
    """Coordinates `(nodes, axes)` that span [-1, 1], row-major. An axis of one node lies at 0."""
    axes = [np.linspace(-1, 1, count) if count > 1 else np.zeros(count) for count in shape]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(shape))


def lattice() -> Array:
    """The `(84, 2)` centres of a quadtree of depth 3 over [-1, 1]², ordered by y and then by x."""
    nodes = np.concatenate([grid(side, side) * (side - 1) / side for side in (2, 4, 8)])
    nodes = np.round(nodes * 8) / 8  # exact, so that an encoding can look a centre up
    return np.asarray(nodes[np.lexsort(nodes.T)])


def as_nodes(coordinates: ArrayLike) -> Array:
    nodes = np.array(coordinates, dtype=np.float64)
    if nodes.ndim not in (1, 2) or not nodes.size or not np.isfinite(nodes).all():
        raise ValueError(
            f"expected finite coordinates of shape (nodes, axes), got shape {nodes.shape}; "
            "harness.grid(rows, columns) makes some"
        )
    return read_only(nodes.reshape(len(nodes), -1))


def _name_axes(count: int) -> list[str]:
    return ["xyz"[axis] if axis < 3 else f"axis {axis + 1}" for axis in range(count)]


class Block:
    """Connects every source node to every target node. Nodes are `(nodes, axes)` coordinates.

    Blocks that name the same layer share its nodes. The source of a `bias` block is held at 1. In
    an `upward` block, which joins a layer to itself, a weight counts only if its target lies above
    its source on the last axis.
    """

    def __init__(
        self,
        name: str,
        sources: ArrayLike,
        targets: ArrayLike,
        *,
        source_layer: str | None = None,
        target_layer: str | None = None,
        bias: bool = False,
        upward: bool = False,
    ) -> None:
        self.name = name
        self.sources, self.targets = as_nodes(sources), as_nodes(targets)
        self.source_layer, self.target_layer = source_layer, target_layer
        self.bias, self.upward = bias, upward
        self.shape = (len(self.sources), len(self.targets))
        """`(sources, targets)`, as counts."""
        self.size = len(self.sources) * len(self.targets)
        """The number of its connections."""


def _find_ends(blocks: Sequence[Block]) -> tuple[tuple[str, str], ...]:
    """Each block's source and target layer. Unnamed ones are recognised by their coordinates."""
    ends: list[tuple[str, str]] = []
    for block in blocks:
        source, target = f"{block.name} sources", f"{block.name} targets"
        for earlier, (_, layer) in zip(blocks, ends, strict=False):
            if not block.bias and np.array_equal(earlier.targets, block.sources):
                source = layer
        if ends and ends[-1][1] != source:
            is_same = np.array_equal(blocks[len(ends) - 1].targets, block.targets)
            target = ends[-1][1] if is_same else target
        ends.append((block.source_layer or source, block.target_layer or target))
    return tuple(ends)


def _refuse_scale(cause: str) -> NoReturn:
    raise BadInput(
        f"{cause}, but encodings need the scale of [-1, 1]; rescale each axis to that range, "
        "as 2 * (x - lowest) / (highest - lowest) - 1"
    )


class Substrate:
    """An ordered list of blocks. A network is their weights, block after block, source-major.

    A connection's features are its source's coordinates, its target's and, with `deltas`, target
    minus source. Weights lie within plus or minus `max_weight`.
    """

    def __init__(
        self, blocks: Sequence[Block], deltas: bool = False, max_weight: float = 3.0
    ) -> None:
        self.blocks = tuple(blocks)
        """In the order of their weights."""
        self.deltas = deltas
        self.max_weight = float(max_weight)
        names = [block.name for block in self.blocks]
        if not names or len(set(names)) != len(names):
            raise ValueError(f"expected one or more blocks, each with its own name, got {names}")
        counts = {block.name: self._count_features(block) for block in self.blocks}
        if len(set(counts.values())) > 1:
            raise ValueError(f"expected the same number of features in every block, got {counts}")
        self.n_features = counts[names[0]]
        """How many numbers describe a connection. It is the same in every block."""
        bounds = list(accumulate((block.size for block in self.blocks), initial=0))
        self.slices = tuple(slice(start, stop) for start, stop in pairwise(bounds))
        """Where each block lies in a network."""
        self.size = bounds[-1]
        """The number of connections."""
        self.ends = _find_ends(self.blocks)
        """The names of each block's source and target layer."""
        self.layers: dict[str, Array] = {}
        """Each layer's coordinates, by name."""
        for block, ends in zip(self.blocks, self.ends, strict=True):
            for layer, nodes in zip(ends, (block.sources, block.targets), strict=True):
                if not np.array_equal(self.layers.setdefault(layer, nodes), nodes):
                    raise ValueError(
                        f"block {block.name!r} gives layer {layer!r} other coordinates than it "
                        "had before; give the same ones, or name another layer"
                    )

    def _count_features(self, block: Block) -> int:
        source_axes, target_axes = block.sources.shape[1], block.targets.shape[1]
        if self.deltas and source_axes != target_axes:
            raise ValueError(f"deltas need as many source as target axes in block {block.name!r}")
        return int(source_axes + target_axes + self.deltas * source_axes)

    @property
    def feature_names(self) -> list[str]:
        """Such as `source x`, `target y` and `delta x`; numbered if blocks differ in their axes."""
        splits = {(block.sources.shape[1], block.targets.shape[1]) for block in self.blocks}
        if len(splits) > 1:
            return [f"feature {index + 1}" for index in range(self.n_features)]
        sources, targets = splits.pop()
        counts = {"source": sources, "target": targets, "delta": sources * self.deltas}
        return [f"{end} {axis}" for end, count in counts.items() for axis in _name_axes(count)]

    @property
    def lattice(self) -> str | None:
        """The name of the layer that has the nodes of `harness.lattice()`, in any order."""
        for block, (layer, _) in zip(self.blocks, self.ends, strict=True):
            if block.upward and np.array_equal(
                block.sources[np.lexsort(block.sources.T)], lattice()
            ):
                return layer
        return None

    def _write_features(self, block: Block, columns: Array) -> None:
        """Fill `columns`, a view of shape `(n_features, block.size)`, with no array in between."""
        out = columns.reshape(self.n_features, *block.shape, copy=False)
        sources, targets = block.sources.T[:, :, None], block.targets.T[:, None]
        middle, end = len(sources), len(sources) + len(targets)
        out[:middle], out[middle:end] = sources, targets
        if self.deltas:
            np.subtract(targets, sources, out=out[end:])

    def features(self, block: Block | None = None, dtype: DTypeLike = np.float64) -> Array:
        """A new `(connections, n_features)` array, for one block or else for all of them."""
        features = np.empty(((block or self).size, self.n_features), dtype)
        parts = {block: slice(None)} if block else dict(zip(self.blocks, self.slices, strict=True))
        for each, span in parts.items():
            self._write_features(each, features[span].T)
        return features

    @cached_property
    def columns(self) -> Array:
        """All features as read-only float32 `(n_features, size)`, the layout that kernels want."""
        columns = np.empty((self.n_features, self.size), np.float32)
        for block, span in zip(self.blocks, self.slices, strict=True):
            self._write_features(block, columns[:, span])
        return read_only(columns)

    def split(self, weights: Array) -> dict[str, Array]:
        """Each block's part of `(..., size)` weights, as `(..., sources, targets)`."""
        return {
            block.name: weights[..., span].reshape(*weights.shape[:-1], *block.shape)
            for block, span in zip(self.blocks, self.slices, strict=True)
        }

    def scrambled(self, rng: np.random.Generator) -> "Substrate":
        """The same blocks and weights, with each layer's coordinates dealt out among its nodes."""
        layers = {name: rng.permutation(nodes) for name, nodes in self.layers.items()}
        blocks = [copy(block) for block in self.blocks]
        for block, (source, target) in zip(blocks, self.ends, strict=True):
            block.source_layer, block.sources = source, read_only(layers[source])
            block.target_layer, block.targets = target, read_only(layers[target])
        return Substrate(blocks, self.deltas, self.max_weight)

    def check_scale(self) -> None:
        """Refuse coordinates in units, such as pixels, in which encodings would do badly."""
        widest: dict[str, float] = {}
        for name, nodes in self.layers.items():
            widths = np.ptp(nodes, axis=0)
            if np.abs(nodes).max() > _FARTHEST or 0 < widths.max() < _NARROWEST_LAYER:
                _refuse_scale(
                    f"the coordinates of {name!r} run from {nodes.min():g} to {nodes.max():g}"
                )
            for axis, width in zip(_name_axes(len(widths)), widths, strict=True):
                widest[axis] = max(widest.get(axis, 0), width)
        for axis, width in widest.items():
            if _ROUNDING < width < _NARROWEST_AXIS:
                _refuse_scale(f"no layer's {axis} coordinates span more than {width:g}")

    def __getstate__(self) -> dict[str, Any]:
        # The features are large and quick to rebuild, so checkpoints leave them out.
        return {name: value for name, value in vars(self).items() if name != "columns"}
