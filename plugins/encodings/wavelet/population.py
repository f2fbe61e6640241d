"""Genomes as arrays. A wavelet never changes, so relatives share the ones that they inherit."""

from typing import NamedTuple

import numpy as np

import harness
from harness import Array, Genome

# A wavelet is a row: a and b, each with its offset last, and then these two.
ALPHA, SIGMA = -2, -1
UNSAMPLED = -1


class Pool(NamedTuple):
    """Wavelets, float32 `(capacity, values)`, and the tile at which each was last sampled."""

    wavelets: Array
    sampled_at: Array

    @classmethod
    def of(cls, wavelets: Array) -> "Pool":
        return cls(np.array(wavelets, np.float32), np.full(len(wavelets), UNSAMPLED))


class Population(NamedTuple):
    """Genome `g` has in block `b` the first `counts[g, b]` of the pool's rows `members[g, b]`."""

    pool: Pool
    members: Array
    counts: Array

    @classmethod
    def of(cls, wavelets: Array, counts: Array) -> "Population":
        """From every genome's wavelets in turn, and their numbers, `(genomes, blocks)`."""
        held = np.arange(counts.max()) < counts[..., None]
        members = np.zeros(held.shape, np.uint32)
        members[held] = np.arange(len(wavelets))
        return cls(Pool.of(wavelets), members, counts)

    def compacted(self) -> "Population":
        """The same genomes, with no wavelet that none of them has, and none sampled."""
        used, members = np.unique(self.members, return_inverse=True)
        pool = Pool.of(self.pool.wavelets[used])
        return Population(pool, members.astype(np.uint32), self.counts)

    def export(self, index: int) -> Genome:
        blocks = [
            [_export_wavelet(row) for row in self.pool.wavelets[members[:count]].tolist()]
            for members, count in zip(self.members[index], self.counts[index], strict=True)
        ]
        return {"format": 1, "blocks": blocks}

    @classmethod
    def load(cls, genome: Genome, n_features: int) -> "Population":
        """A population of one exported genome."""
        if genome.get("format") != 1:
            raise harness.BadInput(f"expected a genome of format 1, got {genome.get('format')!r}")
        wavelets = [wavelet for block in genome["blocks"] for wavelet in block]
        lengths = {len(wavelet[key]) for wavelet in wavelets for key in "ab"}
        if lengths - {n_features + 1}:
            raise harness.Unsupported(
                f"a substrate with {n_features} features needs {n_features + 1} values in a and b; "
                f"the genome has {sorted(lengths)}"
            )
        rows = [[*each["a"], *each["b"], each["alpha"], each["sigma"]] for each in wavelets]
        counts = np.array([[len(block) for block in genome["blocks"]]])
        return cls.of(np.reshape(rows, (-1, count_values(n_features))), counts)


def count_values(n_features: int) -> int:
    """The length of a wavelet's row."""
    return 2 * (n_features + 1) + 2


def _export_wavelet(row: list[float]) -> dict[str, float | list[float]]:
    half = len(row[:ALPHA]) // 2
    return {"a": row[:half], "b": row[half:ALPHA], "alpha": row[ALPHA], "sigma": row[SIGMA]}
