"""The encodings: one NEAT, with or without a node limit or a further kind of node."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import harness
from harness import Array

from .breeding import Breeder
from .development import Readout, develop
from .exchange import NODE_VALUES, from_json, to_json
from .genes import PRODUCT, Scratch, genes_of
from .params import BasisParams, LimitedParams, NeatParams, SpecialParams
from .species import Species


class HyperNEAT(harness.Encoding):
    """NEAT evolves a CPPN that turns each connection's coordinates into its weight.

    A preset only supplies defaults, so each difference between two presets can be set alone.
    """

    Params: ClassVar[type[NeatParams]] = NeatParams
    special: ClassVar[str | None] = None

    def __init__(self, params: NeatParams, setup: harness.Setup) -> None:
        self._substrate, self._rng = setup.substrate, setup.rng
        self._node_bias = params.node_bias
        self._readout = Readout(*(getattr(params, name) for name in Readout._fields))
        self._scratch = Scratch()
        features, outputs = setup.substrate.n_features, len(setup.substrate.blocks)
        self._breeder = Breeder(params, self.special, features, outputs)
        self.genomes = self._breeder.found(setup.population, setup.rng)
        self.species = Species(params)

    def ask(self) -> Array:
        if not len(self.species):  # not in __init__, which should compile nothing
            self.species.assign(self.genomes)
        next_id = self._breeder.next_id
        return develop(self.genomes, next_id, self._readout, self._substrate, self._scratch)

    def tell(self, fitness: Array) -> None:
        matings = self.species.select(np.asarray(fitness, np.float64), self._rng)
        self.genomes = self._breeder.breed(self.genomes, matings, self._rng)
        self.species.assign(self.genomes)

    def describe(self, index: int) -> dict[str, float]:
        nodes, links = genes_of(self.genomes, index)
        enabled = int(np.count_nonzero(links["enabled"]))
        specials = int(np.count_nonzero(nodes["kind"] >= PRODUCT))
        parameters = enabled + self._node_bias * (len(nodes) - specials)
        if self.special:
            parameters += specials * len(NODE_VALUES[self.special])
        if self.special == "wavelet":
            parameters += specials * self._substrate.n_features
        return {
            "hidden_nodes": len(nodes) - len(self._substrate.blocks),
            "parameters": parameters,
            "links": enabled,
            "species": len(self.species),
        }

    def export(self, index: int) -> harness.Genome:
        return to_json(*genes_of(self.genomes, index), self._readout, self._substrate)

    @classmethod
    def develop(cls, params: Any, genome: harness.Genome, substrate: harness.Substrate) -> Array:
        genomes, readout = from_json(genome)
        needed = (genome["features"], len(genome["outputs"]))
        given = (substrate.n_features, len(substrate.blocks))
        if needed != given:
            raise harness.Unsupported(
                f"this CPPN needs a substrate whose (features, blocks) are {needed}, not {given}"
            )
        next_id = int(genomes.nodes["id"][-1]) + 1
        weights: Array = develop(genomes, next_id, readout, substrate, Scratch())[0]
        return weights

    @classmethod
    def draw(cls, genome: harness.Genome, folder: Path) -> None:
        from .drawing import draw_cppn

        draw_cppn(genome, folder / "cppn.png")


class LimitedHyperNEAT(HyperNEAT):
    """HyperNEAT whose CPPNs never have more than `max_hidden` hidden nodes."""

    Params = LimitedParams


class RbfHyperNEAT(HyperNEAT):
    """HyperNEAT that also adds radial-basis nodes, with evolved centres and widths.

    It follows Kohl and Miikkulainen's RBF-NEAT: such a node reads all of a connection's features.
    """

    Params = BasisParams
    special = "rbf"


class WaveletHyperNEAT(HyperNEAT):
    """HyperNEAT that also adds Gabor wavelet nodes, with evolved axes, offsets and widths."""

    Params = BasisParams
    special = "wavelet"


class ProductHyperNEAT(HyperNEAT):
    """HyperNEAT that also adds nodes which multiply their inputs, so that one can gate another."""

    Params = SpecialParams
    special = "product"
