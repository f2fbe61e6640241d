"""Weight sharing by a hash, after Chen, Wilson, Tyree, Weinberger and Chen (2015), Compressing
neural networks with the hashing trick. It is the control for "small, but blind to geometry"."""

from functools import lru_cache
from typing import ClassVar

import numpy as np
import pydantic

import harness

from .direct import reflected


class RandomProjection(harness.VectorEncoding):
    """Each weight is one of a few genes, or its negative, as a seeded hash decides."""

    class Params(harness.VectorEncoding.Params):
        genes: int = pydantic.Field(100, ge=1, le=1_000_000, description="The genome's length.")

    vector_dtype = np.float32

    search_space: ClassVar = {
        **harness.VectorEncoding.search_space,
        "genes": {"from": 10, "to": 1000, "log": True},
    }

    @classmethod
    def dimension(cls, params: Params, substrate: harness.Substrate) -> int:
        return params.genes

    @classmethod
    def random_constants(
        cls, params: Params, substrate: harness.Substrate, rng: np.random.Generator
    ) -> dict[str, int]:
        return {"seed": int(rng.integers(2**32))}

    @classmethod
    def decode(
        cls, params: Params, vectors: harness.Array, substrate: harness.Substrate, seed: int
    ) -> harness.Array:
        genes = reflected(vectors, substrate.max_weight)
        signed = np.hstack([genes, -genes])
        return signed.take(_hashes(seed, substrate.size, 2 * params.genes), axis=1)


@lru_cache(maxsize=2)
def _hashes(seed: int, size: int, choices: int) -> harness.Array:
    # NumPy promises the same raw bits in every version, but not the same `Generator.integers`.
    return (np.random.PCG64(seed).random_raw(size) % choices).astype(np.intp)


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"random-projection": RandomProjection}
