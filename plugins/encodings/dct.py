"""Koutník, Gomez and Schmidhuber (2010), Evolving neural networks in compressed weight space.

The cosines are functions of the nodes' coordinates rather than of matrix indices, so a genome
develops on a substrate of any resolution.
"""

from functools import lru_cache
from itertools import chain, combinations_with_replacement, count, islice
from typing import ClassVar

import numpy as np
import pydantic

import harness

# Networks are decoded a few at a time, so that their scaled cosines stay in the cache.
_SCALED_VALUES = 2**17


def lowest_frequencies(axes: int, number: int) -> harness.Array:
    """`(number, axes)` half-periods across each axis, in order of their sum."""
    orders = chain.from_iterable(combinations_with_replacement(range(axes), n) for n in count())
    return np.array(
        [[order.count(axis) for axis in range(axes)] for order in islice(orders, number)]
    )


@lru_cache(maxsize=32)
def _factors(block: harness.Block, number: int) -> tuple[harness.Array, harness.Array]:
    """`(sources, number)` and `(number, targets)`: each basis function is an outer product."""
    split = block.sources.shape[1]
    frequencies = lowest_frequencies(split + block.targets.shape[1], number)

    def cosines(nodes: harness.Array, frequencies: harness.Array) -> harness.Array:
        waves = np.cos(np.pi * frequencies * (nodes[:, None] + 1) / 2)
        return np.asarray((waves * np.where(frequencies, np.sqrt(2), 1)).prod(axis=-1), np.float32)

    # With this scale, coefficients of size 1 give weights of about that size.
    sources = cosines(block.sources, frequencies[:, :split]) / number**0.5
    return sources, np.ascontiguousarray(cosines(block.targets, frequencies[:, split:]).T)


class Dct(harness.VectorEncoding):
    """The lowest-frequency cosine coefficients of each block."""

    class Params(harness.VectorEncoding.Params):
        coefficients: int = pydantic.Field(
            70, ge=1, le=2000, description="Coefficients for each block, lowest frequencies first."
        )

    search_space: ClassVar = {
        **harness.VectorEncoding.search_space,
        "coefficients": {"from": 10, "to": 500, "log": True},
    }

    @classmethod
    def dimension(cls, params: Params, substrate: harness.Substrate) -> int:
        return params.coefficients * len(substrate.blocks)

    @classmethod
    def decode(
        cls, params: Params, vectors: harness.Array, substrate: harness.Substrate
    ) -> harness.Array:
        weights = np.empty((len(vectors), substrate.size), np.float32)
        parts = np.split(vectors.astype(np.float32), len(substrate.blocks), axis=1)
        matrices = substrate.split(weights).values()
        for block, part, matrix in zip(substrate.blocks, parts, matrices, strict=True):
            sources, targets = _factors(block, params.coefficients)
            step = max(1, _SCALED_VALUES // sources.size)
            for rows in (slice(row, row + step) for row in range(0, len(part), step)):
                # One product for each network, so its bits do not depend on the batch.
                np.matmul(sources * part[rows, None], targets, out=matrix[rows])
        return weights.clip(-substrate.max_weight, substrate.max_weight, out=weights)


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"dct": Dct}
