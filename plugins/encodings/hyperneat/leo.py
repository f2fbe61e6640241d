"""HyperNEAT with a link expression output (Verbancsics and Stanley, 2011)."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pydantic
from pydantic import Field

import harness
from harness import Array

from .breeding import Form
from .development import develop_block
from .encoding import HyperNEAT
from .genes import BUILT_IN_KINDS, LINK, NODE, Cppns, Genomes
from .params import NeatParams
from .scratch import Scratch


class LeoParams(NeatParams):
    # The gates take the threshold's place.
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        name: {**values, "expression_threshold": 0.0} for name, values in NeatParams.presets.items()
    }
    expression_threshold: float = Field(
        0.0, ge=0, le=1000, description="An output up to this size gives no connection."
    )

    locality: tuple[Literal["x", "y", "z"], ...] = Field(
        (), description="Axes along which the first generation has only short connections."
    )
    locality_reach: float = Field(
        0.5, ge=0.01, le=10, description="The length along such an axis at which they end."
    )

    @pydantic.model_validator(mode="after")
    def _check_locality(self) -> Self:
        if len(set(self.locality)) < len(self.locality):
            raise ValueError(f"locality {list(self.locality)} repeats an axis; name each once")
        if self.max_hidden is not None and self.max_hidden < len(self.locality):
            raise ValueError("locality needs a hidden node for each axis; raise max_hidden")
        if self.locality and self.gain < 1e-3:
            raise ValueError("locality needs a gain of 0.001 or more; raise it")
        return self


class LeoHyperNEAT(HyperNEAT):
    """HyperNEAT with a second output for each block, which says where there is a connection."""

    Params = LeoParams
    _params: LeoParams

    @classmethod
    def _name_outputs(cls, substrate: harness.Substrate) -> list[str]:
        names = super()._name_outputs(substrate)
        return names + [f"{name} gate" for name in names]

    @classmethod
    def _form_for(cls, substrate: harness.Substrate) -> Form:
        return Form(substrate.n_features, len(substrate.blocks), gates=len(substrate.blocks))

    def _first_generation(self, count: int) -> Genomes:
        genomes = super()._first_generation(count)
        if not self._params.locality:
            return genomes
        nodes, links = genomes.nodes.reshape(count, -1), genomes.links.reshape(count, -1)
        return _favour_short_connections(nodes, links, self._params, self._substrate)

    @classmethod
    def _develop_all(
        cls, params: Any, cppns: Cppns, substrate: harness.Substrate, scratch: Scratch
    ) -> Array:
        weights = scratch.get("weights", np.float32, len(cppns.genomes.spans), substrate.size)
        blocks = len(substrate.blocks)
        for block in range(blocks):
            weight_and_gate = range(block, 2 * blocks, blocks)
            develop_block(cppns, weight_and_gate, substrate, block, scratch, weights)
        return weights

    def describe(self, index: int) -> dict[str, float]:
        connections = int(np.count_nonzero(self._network(index)))
        return super().describe(index) | {"connections": connections}


def _find_features(axis: str, substrate: harness.Substrate) -> list[int]:
    names, wanted = substrate.feature_names, [f"source {axis}", f"target {axis}"]
    if not set(wanted) <= set(names):
        raise harness.Unsupported(
            f"locality needs the axis {axis} at both ends of a connection, "
            f"and this substrate's features are {', '.join(names)}"
        )
    return [names.index(name) for name in wanted]


def _favour_short_connections(
    nodes: Array, links: Array, params: LeoParams, substrate: harness.Substrate
) -> Genomes:
    """Rewire the gates as a sum of Gaussians of source minus target, less a constant.

    A Gaussian falls to a half at the reach, and the constant is that half less than their peak.
    A bias has no length, so its gate stays as it is.
    """
    blocks = substrate.blocks
    seeded = [len(blocks) + number for number, block in enumerate(blocks) if not block.bias]
    gates, first_hidden = nodes["id"][0, seeded].tolist(), int(nodes["id"][0, -1]) + 1
    weights: dict[tuple[int, int], float] = {}

    # The constant's gene is -1. The gain multiplies a node's links, but not its bias.
    if params.bias_input:
        constant = params.bias_input * params.gain
        weights |= {(substrate.n_features, gate): -1.0 for gate in gates}
    else:
        constant = 1.0
        nodes["bias"][:, seeded] = -1.0
    height = constant / (len(params.locality) - 0.5) / params.gain
    slope = np.sqrt(np.log(2)) / params.locality_reach / params.gain
    for gaussian, axis in enumerate(params.locality, first_hidden):
        source, target = _find_features(axis, substrate)
        weights |= {(source, gaussian): slope, (target, gaussian): -slope}
        weights |= {(gaussian, gate): height for gate in gates}

    gaussians = np.zeros((len(nodes), len(params.locality)), NODE)
    gaussians["id"] = first_hidden + np.arange(len(params.locality))
    gaussians["kind"] = BUILT_IN_KINDS.index("bell")
    wiring = np.zeros((len(nodes), len(weights)), LINK)
    wiring["key"] = [target << 32 | source for source, target in weights]
    wiring["weight"], wiring["enabled"] = list(weights.values()), True
    kept = links[:, ~np.isin(links["key"][0] >> 32, gates)]
    return Genomes.of(np.hstack([nodes, gaussians]), np.hstack([kept, wiring]))
