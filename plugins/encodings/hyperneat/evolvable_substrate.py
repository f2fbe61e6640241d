"""ES-HyperNEAT (Risi and Stanley, 2012): the CPPN's pattern also decides where hidden nodes lie."""

from typing import Self

import numpy as np
import pydantic
from pydantic import Field

import harness
from harness import Array

from .development import develop_block
from .encoding import HyperNEAT
from .exploration import grow_networks
from .genes import Cppns
from .layout import find_lattice
from .params import NeatParams
from .quadtree import Thresholds
from .scratch import Scratch


class EsParams(NeatParams):
    initial_depth: int = Field(
        2, ge=1, le=3, description="The depth to which the quadtree is always divided."
    )
    max_depth: int = Field(3, ge=1, le=3, description="Its greatest depth. The lattice has 3.")
    division_threshold: float = Field(
        0.5, ge=0, description="The variance of four weights above which their cells are divided."
    )
    variance_threshold: float = Field(
        0.03, ge=0, description="The variance under a cell above which the search enters it."
    )
    band_threshold: float = Field(
        0.3, ge=0, description="How far a link's weight must be from both its neighbours'."
    )
    iteration_level: int = Field(
        1, ge=0, le=100, description="How many times the search goes on from new hidden nodes."
    )

    @pydantic.model_validator(mode="after")
    def _check_depths(self) -> Self:
        if self.initial_depth > self.max_depth:
            raise ValueError(
                f"initial_depth ({self.initial_depth}) exceeds max_depth ({self.max_depth}); "
                "lower it"
            )
        return self


class EsHyperNEAT(HyperNEAT):
    """HyperNEAT that puts hidden nodes where its pattern has detail, on a task's lattice."""

    Params = EsParams

    @classmethod
    def _name_outputs(cls, substrate: harness.Substrate) -> list[str]:
        plain_blocks = find_lattice(substrate).plain_blocks
        return ["weight", *(substrate.blocks[number].name for number in plain_blocks)]

    @classmethod
    def _develop_all(
        cls, params: EsParams, cppns: Cppns, substrate: harness.Substrate, scratch: Scratch
    ) -> Array:
        weights = scratch.get("weights", np.float32, len(cppns.genomes.spans), substrate.size)
        weights.fill(0)
        thresholds = Thresholds(*(getattr(params, name) for name in Thresholds._fields))
        layer, plain_blocks, layout = find_lattice(substrate)
        used = grow_networks(cppns, layout, thresholds, params.iteration_level, scratch, weights)
        for output, block in enumerate(plain_blocks, 1):
            develop_block(cppns, range(output, output + 1), substrate, block, scratch, weights)
            if substrate.ends[block][1] == layer:  # an absent node has no bias
                weights[:, substrate.slices[block]][~used] = 0
        return weights

    def describe(self, index: int) -> dict[str, float]:
        substrate, weights = self._substrate, self._network(index)
        layer = find_lattice(substrate).layer
        blocks = zip(substrate.split(weights).values(), substrate.ends, strict=True)
        leaving = [matrix for matrix, (source, _) in blocks if source == layer]
        return super().describe(index) | {
            "connections": int(np.count_nonzero(weights)),
            "lattice_nodes": int(np.hstack(leaving).any(axis=1).sum()),
        }
