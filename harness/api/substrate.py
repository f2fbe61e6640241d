"""The geometry of a network: which nodes there are, and which are connected."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .arrays import Array, read_only


def grid(*shape: int) -> Array:
    """Coordinates `(nodes, axes)` that span [-1, 1], row-major. An axis of one node lies at 0."""
    axes = [np.linspace(-1, 1, count) if count > 1 else np.zeros(count) for count in shape]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(shape))


def _nodes(coordinates: ArrayLike) -> Array:
    nodes = np.array(coordinates, dtype=np.float64)
    if nodes.ndim not in (1, 2) or not nodes.size or not np.isfinite(nodes).all():
        raise ValueError(
            f"expected finite coordinates of shape (nodes, axes), got shape {nodes.shape}; "
            "harness.grid(rows, columns) makes some"
        )
    return read_only(nodes.reshape(len(nodes), -1))


class Block:
    """Connects every source node to every target node. Nodes are `(nodes, axes)` coordinates."""

    def __init__(self, name: str, sources: ArrayLike, targets: ArrayLike) -> None:
        self.name = name
        self.sources = _nodes(sources)
        self.targets = _nodes(targets)
        self.shape = (len(self.sources), len(self.targets))
        self.size = len(self.sources) * len(self.targets)


class Substrate:
    """An ordered list of blocks. A network is their weights, block after block, source-major.

    A connection's features are its source's coordinates, its target's and, with `deltas`, target
    minus source. Weights lie within plus or minus `max_weight`.
    """

    def __init__(
        self, blocks: Sequence[Block], deltas: bool = False, max_weight: float = 3.0
    ) -> None:
        self.blocks = tuple(blocks)
        self.deltas = deltas
        self.max_weight = float(max_weight)
        names = [block.name for block in self.blocks]
        if not names or len(set(names)) != len(names):
            raise ValueError(f"expected one or more blocks, each with its own name, got {names}")
        counts = {block.name: self._count_features(block) for block in self.blocks}
        if len(set(counts.values())) > 1:
            raise ValueError(f"expected the same number of features in every block, got {counts}")
        self.n_features = counts[names[0]]
        bounds = list(accumulate((block.size for block in self.blocks), initial=0))
        self.slices = tuple(slice(start, stop) for start, stop in pairwise(bounds))
        self.size = bounds[-1]

    def _count_features(self, block: Block) -> int:
        source_axes, target_axes = block.sources.shape[1], block.targets.shape[1]
        if self.deltas and source_axes != target_axes:
            raise ValueError(f"deltas need as many source as target axes in block {block.name!r}")
        return int(source_axes + target_axes + self.deltas * source_axes)

    def features(self, block: Block | None = None, dtype: DTypeLike = np.float64) -> Array:
        """A new `(connections, n_features)` array, for one block or else for all of them."""
        if block is None:
            return np.concatenate([self.features(each, dtype) for each in self.blocks])
        features = np.empty((*block.shape, self.n_features), dtype)
        sources, targets = block.sources[:, None], block.targets[None]
        middle = sources.shape[-1]
        end = middle + targets.shape[-1]
        features[..., :middle] = sources
        features[..., middle:end] = targets
        if self.deltas:
            np.subtract(targets, sources, out=features[..., end:])
        return features.reshape(block.size, self.n_features)

    @cached_property
    def columns(self) -> Array:
        """All features as read-only float32 `(n_features, size)`, the layout that kernels want."""
        columns = np.empty((self.n_features, self.size), np.float32)
        for block, span in zip(self.blocks, self.slices, strict=True):
            columns[:, span] = self.features(block, np.float32).T
        return read_only(columns)

    def split(self, weights: Array) -> dict[str, Array]:
        """Each block's part of `(..., size)` weights, as `(..., sources, targets)`."""
        return {
            block.name: weights[..., span].reshape(*weights.shape[:-1], *block.shape)
            for block, span in zip(self.blocks, self.slices, strict=True)
        }

    def __getstate__(self) -> dict[str, Any]:
        # The features are large and quick to rebuild, so checkpoints leave them out.
        return {name: value for name, value in vars(self).items() if name != "columns"}
