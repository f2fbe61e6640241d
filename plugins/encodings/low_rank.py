"""Each block as the product of two thin matrices. It is compact, and blind to coordinates."""

from typing import ClassVar

import numpy as np
import pydantic

import harness


class LowRank(harness.VectorEncoding):
    """Each block is U Vᵀ / √rank, with a row of U for each source and of V for each target."""

    class Params(harness.VectorEncoding.Params):
        rank: int = pydantic.Field(
            4, ge=1, le=1000, description="A block with fewer sources or targets has that many."
        )

    vector_dtype = np.float32

    search_space: ClassVar = {**harness.VectorEncoding.search_space, "rank": [1, 2, 4, 8, 16]}

    @classmethod
    def dimension(cls, params: Params, substrate: harness.Substrate) -> int:
        return sum(min(params.rank, *block.shape) * sum(block.shape) for block in substrate.blocks)

    @classmethod
    def random_start(
        cls, params: Params, substrate: harness.Substrate, rng: np.random.Generator
    ) -> harness.Array:
        """At zero, neither factor has any effect without the other."""
        return rng.normal(0, 0.5, cls.dimension(params, substrate))

    @classmethod
    def decode(
        cls, params: Params, vectors: harness.Array, substrate: harness.Substrate
    ) -> harness.Array:
        weights = np.empty((len(vectors), substrate.size), np.float32)
        for matrix in substrate.split(weights).values():
            count, sources, targets = matrix.shape
            rank = min(params.rank, sources, targets)
            u, v, vectors = np.split(vectors, [sources * rank, (sources + targets) * rank], axis=1)
            u, v = u.reshape(count, sources, rank), v.reshape(count, rank, targets)
            np.matmul(u / rank**0.5, v, out=matrix)
        return weights.clip(-substrate.max_weight, substrate.max_weight, out=weights)


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"low-rank": LowRank}
