"""No encoding at all: the baseline that an indirect one has to beat."""

from typing import Any

import numpy as np

import harness


class Direct(harness.VectorEncoding):
    """One gene for each weight."""

    vector_dtype = np.float32

    @classmethod
    def dimension(cls, params: Any, substrate: harness.Substrate) -> int:
        return substrate.size

    @classmethod
    def decode(
        cls, params: Any, vectors: harness.Array, substrate: harness.Substrate
    ) -> harness.Array:
        return reflected(vectors, substrate.max_weight)


def reflected(genes: harness.Array, limit: float) -> harness.Array:
    """Genes bounce back from the bounds. Clipped ones would get lost on the plateau beyond."""
    weights = np.empty(genes.shape, np.float32)
    _reflect(harness.as_float32(genes), np.float32(limit), weights)
    return weights


@harness.kernel
def _reflect(genes: harness.Array, limit: np.float32, out: harness.Array) -> None:
    span, period = np.float32(2 * limit), np.float32(4 * limit)
    for row in range(genes.shape[0]):
        for i in range(genes.shape[1]):
            gene = genes[row, i]
            phase = (gene + limit) - np.floor((gene + limit) / period) * period
            out[row, i] = gene if abs(gene) <= limit else limit - abs(phase - span)


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"direct": Direct}
