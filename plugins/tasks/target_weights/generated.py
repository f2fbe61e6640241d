"""The paper's two families of targets, drawn from the seed."""

import numpy as np
from pydantic import Field

import harness

from .matching import MAX_WEIGHT, Matching

# Each place is cut across the sources, then across the targets.
_CUTS = np.array([0, -0.5, 0.5, -0.25, 0.25, -0.75, 0.75])


class Noise(Matching):
    """Match a matrix of zeros in which some weights are random.

    With one seed, more noise keeps the random weights of less noise and adds others.
    """

    class Params(harness.Params):
        noise: float = Field(
            0.5, ge=0, le=1, description="The chance that a weight is U(-3, 3) rather than 0."
        )
        size: int = Field(
            3, ge=1, le=64, description="The side of the grid that is connected to itself."
        )

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        nodes = harness.grid(params.size, params.size)
        matrix = rng.uniform(-MAX_WEIGHT, MAX_WEIGHT, (len(nodes), len(nodes)))
        matrix[rng.random(matrix.shape) >= params.noise] = 0
        self.aim_at(matrix, nodes, nodes)


class Bisection(Matching):
    """Match a matrix that is cut into regions, each with one random value."""

    class Params(harness.Params):
        splits: int = Field(
            4,
            ge=0,
            le=2 * len(_CUTS),
            description="Cuts, on alternating axes: 4 make 9 regions, 14 make 64.",
        )
        size: int = Field(
            8, ge=1, le=4096, description="Nodes on the line that is connected to itself."
        )

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        nodes = harness.grid(params.size)
        source_cuts, target_cuts = _CUTS[: (params.splits + 1) // 2], _CUTS[: params.splits // 2]
        values = rng.uniform(-MAX_WEIGHT, MAX_WEIGHT, (len(source_cuts) + 1, len(target_cuts) + 1))
        bands = [(nodes > cuts).sum(axis=1) for cuts in (source_cuts, target_cuts)]
        self.aim_at(values[np.ix_(*bands)], nodes, nodes)
