"""No encoding at all: the baseline that an indirect one has to beat."""

from typing import Any

import numpy as np

import harness


class Direct(harness.VectorEncoding):
    """One gene for each weight, optimised by CMA-ES (separable on large substrates)."""

    @classmethod
    def dimension(cls, params: Any, substrate: harness.Substrate) -> int:
        return substrate.size

    @classmethod
    def decode(
        cls, params: Any, vectors: harness.Array, substrate: harness.Substrate
    ) -> harness.Array:
        # Genes reflect at the bounds. Clipped ones would get lost on the plateau beyond them.
        limit = substrate.max_weight
        weights = vectors.astype(np.float32)
        outside = np.flatnonzero(np.abs(weights) > limit)
        weights.flat[outside] = limit - np.abs(
            (weights.flat[outside] + limit) % (4 * limit) - 2 * limit
        )
        return weights


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"direct": Direct}
