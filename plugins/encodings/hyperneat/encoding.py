"""The encodings: one NEAT, with or without a node limit or a further kind of node."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import harness
from harness import Array

from .breeding import Breeder, Form
from .development import develop_block
from .genes import FIRST_ACTIVATION, Cppns, Genomes, Readout, genes_of
from .genome_json import NODE_VALUES, from_json, to_json
from .params import BasisParams, LimitedParams, NeatParams, SpecialParams
from .scratch import Scratch
from .species import Species


class HyperNEAT(harness.Encoding):
    """NEAT evolves a CPPN that turns each connection's coordinates into its weight.

    A preset only supplies defaults, so each difference between two presets can be set alone.
    """

    Params: ClassVar[type[NeatParams]] = NeatParams
    special: ClassVar[str | None] = None

    complexity: ClassVar = {
        "parameter": "max_hidden",
        "plugins": ["hyperneat", "hyperneat-limited"],
    }
    search_space: ClassVar = {
        "preset": ["paper", "canonical"],
        "add_node": {"from": 0.005, "to": 0.2, "log": True},
        "add_link": {"from": 0.02, "to": 0.5, "log": True},
        "weight_step": {"from": 0.05, "to": 3, "log": True},
        "survival": {"from": 0.05, "to": 0.5, "log": True},
    }

    def __init__(self, params: NeatParams, setup: harness.Setup) -> None:
        self._params, self._substrate, self._rng = params, setup.substrate, setup.rng
        self._form, self._scratch = self._form_for(setup.substrate), Scratch()
        self._breeder = Breeder(params, self.special, self._form)
        genomes = self._first_generation(setup.population)
        readout = Readout(*(getattr(params, name) for name in Readout._fields))
        self.cppns = Cppns(genomes, int(genomes.nodes["id"][-1]) + 1, self._breeder.kinds, readout)
        self.species = Species(params)

    @classmethod
    def _name_outputs(cls, substrate: harness.Substrate) -> list[str]:
        return [block.name for block in substrate.blocks]

    @classmethod
    def _form_for(cls, substrate: harness.Substrate) -> Form:
        return Form(substrate.n_features, len(cls._name_outputs(substrate)))

    def _first_generation(self, count: int) -> Genomes:
        return self._breeder.first_generation(count, self._rng)

    @classmethod
    def _develop_all(
        cls, params: Any, cppns: Cppns, substrate: harness.Substrate, scratch: Scratch
    ) -> Array:
        """The networks, `(genomes, substrate.size)`, in memory that the next call uses again."""
        weights = scratch.get("weights", np.float32, len(cppns.genomes.spans), substrate.size)
        for block in range(len(substrate.blocks)):
            develop_block(cppns, range(block, block + 1), substrate, block, scratch, weights)
        return weights

    def _network(self, index: int) -> Array:
        batch = self._scratch.batch
        return np.asarray((self.ask() if batch is None else batch)[index])

    def ask(self) -> Array:
        if not len(self.species):  # not in __init__, which should compile nothing
            self.species.assign(self.cppns.genomes)
        scratch = self._scratch
        scratch.batch = self._develop_all(self._params, self.cppns, self._substrate, scratch)
        return scratch.batch

    def tell(self, fitness: Array) -> None:
        parents, next_id, kinds, readout = self.cppns
        matings = self.species.select(np.asarray(fitness, np.float64), self._rng)
        children, next_id = self._breeder.breed(parents, next_id, matings, self._rng)
        self.cppns, self._scratch.batch = Cppns(children, next_id, kinds, readout), None
        self.species.assign(children)

    def describe(self, index: int) -> dict[str, float]:
        nodes, links = genes_of(self.cppns.genomes, index)
        enabled = int(np.count_nonzero(links["enabled"]))
        specials = int(np.count_nonzero(nodes["kind"] < FIRST_ACTIVATION))
        parameters = enabled + self._params.node_bias * (len(nodes) - specials)
        if self.special:
            parameters += specials * len(NODE_VALUES[self.special])
        if self.special == "wavelet":
            parameters += specials * self._substrate.n_features
        return {
            "hidden_nodes": len(nodes) - self._form.outputs - self._form.gates,
            "parameters": parameters,
            "links": enabled,
            "species": len(self.species),
        }

    def export(self, index: int) -> harness.Genome:
        return to_json(self.cppns, index, self._substrate, self._name_outputs(self._substrate))

    @classmethod
    def develop(cls, params: Any, genome: harness.Genome, substrate: harness.Substrate) -> Array:
        cppns = from_json(genome)
        held = (genome["features"], len(genome["outputs"]))
        needed = (substrate.n_features, len(cls._name_outputs(substrate)))
        if held != needed:
            raise harness.Unsupported(
                f"this CPPN's (features, outputs) are {held}, and the substrate needs {needed}"
            )
        weights: Array = cls._develop_all(params, cppns, substrate, Scratch())[0]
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
