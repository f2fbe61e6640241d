"""Templier, Rachelson and Wilson (2021), A geometric encoding for neural network evolution."""

from typing import Any

import numpy as np

import harness

_AXES = 3


class Gene(harness.VectorEncoding):
    """Each node has an evolved position, and a weight is a signed distance between two."""

    vector_dtype = np.float32

    @classmethod
    def dimension(cls, params: Any, substrate: harness.Substrate) -> int:
        biases = sum(block.size for block in substrate.blocks if block.bias)
        return _AXES * sum(_layer_sizes(substrate).values()) + biases

    @classmethod
    def random_start(
        cls, params: Any, substrate: harness.Substrate, rng: np.random.Generator
    ) -> harness.Array:
        """Weights are flat where positions coincide. Biases, the last genes, start at zero."""
        start = np.zeros(cls.dimension(params, substrate))
        positions = _AXES * sum(_layer_sizes(substrate).values())
        start[:positions] = rng.normal(0, 0.5, positions)
        return start

    @classmethod
    def decode(
        cls, params: Any, vectors: harness.Array, substrate: harness.Substrate
    ) -> harness.Array:
        places = {}
        for layer, nodes in _layer_sizes(substrate).items():
            genes, vectors = np.split(vectors, [_AXES * nodes], axis=1)
            places[layer] = harness.as_float32(genes.reshape(len(genes), _AXES, nodes))
        weights, limit = np.empty((len(vectors), substrate.size), np.float32), substrate.max_weight
        for block, ends, span in zip(
            substrate.blocks, substrate.ends, substrate.slices, strict=True
        ):
            if block.bias:
                biases, vectors = np.split(vectors, [block.size], axis=1)
                weights[:, span] = biases.clip(-limit, limit)
            else:
                _connect(places[ends[0]], places[ends[1]], np.float32(limit), weights, span.start)
        return weights


def _layer_sizes(substrate: harness.Substrate) -> dict[str, int]:
    """The layers whose nodes have positions."""
    pairs = zip(substrate.blocks, substrate.ends, strict=True)
    names = [layer for block, ends in pairs if not block.bias for layer in ends]
    return {layer: len(substrate.layers[layer]) for layer in names}


@harness.kernel
def _connect(
    sources: harness.Array, targets: harness.Array, limit: np.float32, out: harness.Array, at: int
) -> None:
    """One block, from column `at` on. Positions are `(networks, axes, nodes)`."""
    width = targets.shape[2]
    for n in range(len(out)):
        for s in range(sources.shape[2]):
            (x, y, z), row = sources[n, :, s], out[n, at + s * width : at + (s + 1) * width]
            for t in range(width):
                dx, dy, dz = x - targets[n, 0, t], y - targets[n, 1, t], z - targets[n, 2, t]
                distance = np.sqrt(dx * dx + dy * dy + dz * dz)
                row[t] = _within(distance * _within(dx * dy * dz, np.float32(1)), limit)


@harness.inline
def _within(value: Any, limit: Any) -> Any:
    return min(max(value, -limit), limit)


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"gene": Gene}
