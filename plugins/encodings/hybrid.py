"""HybrID (Clune, Beckmann, Pennock and Ofria, 2009): HyperNEAT, then direct evolution."""

from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

import harness
from harness import Array

from .hyperneat.encoding import HyperNEAT
from .hyperneat.genome_json import FORMAT
from .hyperneat.params import NeatParams
from .hyperneat.scratch import Scratch
from .hyperneat.species import hold_tournaments

# A child's step size is drawn from this many powers of ten, up to `direct_step`.
_STEP_DECADES = 1.5


class HybridParams(NeatParams):
    switch: float = Field(
        0.5, gt=0, le=1, description="The share of the generations that HyperNEAT gets."
    )
    direct_share: float = Field(
        0.1, gt=0, le=1, description="The largest share of its weights in which a child mutates."
    )
    direct_step: float = Field(
        0.5, gt=0, le=10, description="The largest sd of a step, as a share of the largest weight."
    )


class _Mutations(NamedTuple):
    """For each mutated weight: its child, its place and its step."""

    children: Array
    places: Array
    steps: Array


@harness.kernel
def _vary(
    parents: Array, pairs: Array, coins: Array, mutations: _Mutations, limit: float, out: Array
) -> None:
    """Fill `out`, `(n, size)`, by uniform crossover of `pairs`, `(2, n)`, and mutate it.

    `coins` is `(size + n,)`: each child reads it from its own offset, which saves drawing more.
    """
    for index in range(len(out)):
        one, other = parents[pairs[0, index]], parents[pairs[1, index]]
        child, heads = out[index], coins[index:]
        for i in range(len(child)):
            ours, theirs = one[i], other[i]
            child[i] = ours if heads[i] else theirs
    for i in range(len(mutations.steps)):
        index, place = mutations.children[i], mutations.places[i]
        out[index, place] = min(max(out[index, place] + mutations.steps[i], -limit), limit)


class HybrID(harness.Encoding):
    """HyperNEAT finds the regular pattern, then its networks' weights evolve one by one.

    After the switch, selection, crossover and elitism go on in a single species. Each child draws
    how many of its weights mutate and how far, so that one setting suits substrates of any size.
    """

    Params = HybridParams

    search_space: ClassVar = {**HyperNEAT.search_space, "switch": {"from": 0.1, "to": 0.9}}

    def __init__(self, params: HybridParams, setup: harness.Setup) -> None:
        self._params, self._setup = params, setup
        self._indirect: HyperNEAT | None = HyperNEAT(params, setup)
        self._until_switch = max(round(params.switch * setup.generations), 1)
        self._parents = np.zeros((0, setup.substrate.size), np.float32)  # the best first
        self._batch: Array | None = None
        self._scratch = Scratch()

    def ask(self) -> Array:
        if self._batch is None:
            self._batch = self._indirect.ask() if self._indirect else self._breed()
        return self._batch

    def tell(self, fitness: Array) -> None:
        self._until_switch -= 1
        if self._indirect and self._until_switch > 0:
            self._indirect.tell(fitness)
        else:
            survivors = max(round(self._params.survival * len(fitness)), 1)
            self._parents = self.ask()[np.argsort(-fitness, kind="stable")[:survivors]]
            self._indirect = None
        self._batch = None

    def _breed(self) -> Array:
        params, rng, count = self._params, self._setup.rng, self._setup.population
        size, limit = self._setup.substrate.size, self._setup.substrate.max_weight
        pairs = hold_tournaments(np.full(count, len(self._parents)), params.tournament, rng)
        pairs[1] = np.where(rng.random(count) < params.crossover_rate, pairs[1], pairs[0])
        changes = ((params.direct_share * size + 1) ** rng.random(count)).astype(np.int64)
        if count > 1:  # a lone network that was kept would never change
            pairs[:, 0] = changes[0] = 0
        children = np.arange(count).repeat(changes)
        scales = limit * params.direct_step * 10 ** (-_STEP_DECADES * rng.random(count))
        steps = scales[children] * rng.standard_normal(len(children))
        mutations = _Mutations(children, rng.integers(size, size=len(children)), steps)
        batch = self._scratch.get("batch", np.float32, count, size)
        _vary(self._parents, pairs, rng.random(size + count) < 0.5, mutations, limit, batch)
        return batch

    def describe(self, index: int) -> dict[str, float]:
        if self._indirect:
            return self._indirect.describe(index)
        size = self._setup.substrate.size
        return {"hidden_nodes": 0, "parameters": size, "links": 0, "species": 1}

    def export(self, index: int) -> harness.Genome:
        if self._indirect:
            return self._indirect.export(index)
        blocks = self._setup.substrate.split(self.ask()[index])
        tables = [{"name": name, "weights": weights.tolist()} for name, weights in blocks.items()]
        return {"format": FORMAT, "blocks": tables}

    @classmethod
    def develop(cls, params: Any, genome: harness.Genome, substrate: harness.Substrate) -> Array:
        if "blocks" not in genome:
            return HyperNEAT.develop(params, genome, substrate)
        blocks = [np.array(block["weights"], np.float32) for block in genome["blocks"]]
        held, wanted = [each.shape for each in blocks], [each.shape for each in substrate.blocks]
        if held != wanted:
            raise harness.Unsupported(
                f"after its switch HybrID holds the weights of blocks {held}, not {wanted}"
            )
        return np.concatenate([weights.ravel() for weights in blocks])

    @classmethod
    def draw(cls, genome: harness.Genome, folder: Path) -> None:
        if "blocks" not in genome:
            HyperNEAT.draw(genome, folder)
            return
        from matplotlib.colors import CenteredNorm
        from matplotlib.figure import Figure

        blocks = genome["blocks"]
        figure = Figure(figsize=(4.5 * len(blocks), 4), layout="constrained")
        for axes, block in zip(
            figure.subplots(1, len(blocks), squeeze=False)[0], blocks, strict=True
        ):
            image = axes.imshow(block["weights"], cmap="RdBu_r", norm=CenteredNorm(), aspect="auto")
            axes.set_title(block["name"], parse_math=False)
            axes.set(xlabel="target", ylabel="source")
            figure.colorbar(image, label="gene")
        figure.savefig(folder / "genes.png", dpi=100)


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"hybrid": HybrID}
