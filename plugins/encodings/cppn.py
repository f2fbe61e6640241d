"""Stanley (2007), Compositional pattern producing networks, with a fixed shape in place of NEAT."""

from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pydantic

import harness
from harness import approx, express

f32 = np.float32
# Connections are taken this many at a time, so that all units' values stay in the cache.
_TILE = 512


class Cppn(harness.VectorEncoding):
    """A small perceptron of fixed shape turns each connection's coordinates into its weight."""

    class Params(harness.VectorEncoding.Params):
        hidden: int = pydantic.Field(
            4, ge=1, le=256, description="Units in a layer: sine, Gaussian, tanh, linear, in turn."
        )
        layers: int = pydantic.Field(2, ge=1, le=8, description="Hidden layers.")
        sigma: float = pydantic.Field(0.3, ge=1e-6, le=1e6, description="The first step size.")

    vector_dtype = np.float32

    search_space: ClassVar = {
        **harness.VectorEncoding.search_space,
        "hidden": [4, 8, 16],
        "layers": [1, 2, 3],
    }

    @classmethod
    def dimension(cls, params: Params, substrate: harness.Substrate) -> int:
        """Each unit has a bias, then a weight for each input. Each block has an output unit."""
        widths = [substrate.n_features, *[params.hidden] * params.layers, len(substrate.blocks)]
        return sum((1 + inputs) * units for inputs, units in pairwise(widths))

    @classmethod
    def random_start(
        cls, params: Params, substrate: harness.Substrate, rng: np.random.Generator
    ) -> harness.Array:
        return rng.normal(0, 1, cls.dimension(params, substrate))

    @classmethod
    def decode(
        cls, params: Params, vectors: harness.Array, substrate: harness.Substrate
    ) -> harness.Array:
        weights = np.empty((len(vectors), substrate.size), f32)
        body, outputs = np.split(vectors, [-len(substrate.blocks) * (1 + params.hidden)], axis=1)
        heads = np.split(outputs, len(substrate.blocks), axis=1)
        for head, span in zip(heads, substrate.slices, strict=True):
            genomes, limit = np.hstack([body, head]), f32(substrate.max_weight)
            for start in range(span.start, span.stop, _TILE):
                features = substrate.columns[:, start : min(start + _TILE, span.stop)].copy()
                _paint(genomes, params.layers, params.hidden, features, limit, weights, start)
        return weights


@harness.kernel
def _paint(
    genomes: harness.Array,
    layers: int,
    hidden: int,
    features: harness.Array,
    limit: np.float32,
    out: harness.Array,
    start: int,
) -> None:
    """Each genome's weights for some connections, which are the columns of `out` from `start`."""
    count = features.shape[1]
    values = np.empty((layers, hidden, count), f32)
    for row in range(len(genomes)):
        genes, inputs = genomes[row], features
        for layer in range(layers):
            for unit in range(hidden):
                genes = _sum_inputs(genes, inputs, values[layer, unit])
                _activate(unit % 4, values[layer, unit])
            inputs = values[layer]
        weights = out[row, start : start + count]
        _sum_inputs(genes, inputs, weights)
        for i in range(count):
            weights[i] = express(weights[i], f32(0.3), f32(3), limit)


@harness.inline
def _sum_inputs(genes: Any, inputs: Any, total: Any) -> Any:
    """One unit's bias plus its weighted inputs. Returns the genes after its own."""
    bias, first = genes[0], genes[1]
    for i in range(len(total)):
        total[i] = bias + first * inputs[0, i]
    for source in range(1, len(inputs)):
        weight = genes[1 + source]
        for i in range(len(total)):
            total[i] += weight * inputs[source, i]
    return genes[1 + len(inputs) :]


@harness.inline
def _activate(kind: int, x: Any) -> None:
    """In place. The fourth kind is linear."""
    if kind == 0:
        for i in range(len(x)):
            x[i] = approx.sin(x[i])
    elif kind == 1:
        for i in range(len(x)):
            x[i] = approx.exp(-x[i] * x[i])
    elif kind == 2:
        for i in range(len(x)):
            x[i] = approx.tanh(x[i])


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"cppn": Cppn}
