"""Makes the first generation, and each later one from its parents."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

import harness
from harness import Array

from .crossover import add_unmatched, mix_matching
from .genes import KINDS, LINK, NODE, SPAN, Genomes, Scratch, routine
from .mutation import Nursery, mutate
from .params import BasisParams, NeatParams
from .structure import Child

_VISIT = np.dtype([("seen", "i4"), ("below", "i4")])
# What one child can gain by mutation, besides a basis node's link from each feature.
_MOST_NEW_NODES, _MOST_NEW_LINKS = 2, 6


class Matings(NamedTuple):
    """For each child: its two parents' indices, and whether it is the fitter's exact copy."""

    fitter: Array
    other: Array
    elite: Array


@routine
def _make_child(
    child: Child, parents: Genomes, matings: Matings, index: int, nursery: Nursery, rng: Generator
) -> None:
    rules, fitter = nursery.rules, parents.spans[matings.fitter[index]]
    child.size.nodes, child.size.links = fitter.nodes, fitter.links
    for place, node in enumerate(parents.nodes[fitter.first_node :][: fitter.nodes]):
        child.nodes[place] = node
    for place, link in enumerate(parents.links[fitter.first_link :][: fitter.links]):
        child.links[place] = link
    if matings.elite[index]:
        return
    if rng.random() < rules.crossover_rate:
        other = parents.spans[matings.other[index]]
        nodes = parents.nodes[other.first_node :][: other.nodes]
        links = parents.links[other.first_link :][: other.links]
        mix_matching(child, nodes, links, rules.enable_inherited, rng)
        if rules.union:
            add_unmatched(child, nodes, links, nursery, rng)
    mutate(child, nursery, rng)


@harness.kernel
def _breed(
    parents: Genomes, matings: Matings, children: Genomes, shared: Nursery, rng: Generator
) -> tuple[int, int]:
    """Fill `children`, and return how many nodes and links they have in all."""
    # The rules come as an array of one record, so that their counters change in place.
    nursery = Nursery(shared.rules[0], shared.activations, shared.origins, shared.visits)
    nodes = links = 0
    for index in range(len(children.spans)):
        span = children.spans[index]
        span.first_node, span.first_link = nodes, links
        child = Child(children.nodes[nodes:], children.links[links:], span)
        _make_child(child, parents, matings, index, nursery, rng)
        nodes, links = nodes + span.nodes, links + span.links
    return nodes, links


def _make_rules(params: NeatParams, special: str | None, features: int, outputs: int) -> Array:
    """The numbers that the kernels need, as one record of the same type for every variant."""
    floats = {
        name: getattr(params, name, 0.0)
        for name, field in BasisParams.model_fields.items()
        if field.annotation is float
    }
    integers = {
        "features": features,
        "outputs": outputs,
        "max_nodes": 2**62 if params.max_hidden is None else outputs + params.max_hidden,
        "special": KINDS.index(special) if special else -1,
        "node_bias": params.node_bias,
        "young_link_age": params.young_link_age,
        "fixed_outputs": params.output_activation != "random",
        "uniform_weights": params.weight_distribution == "uniform",
        "uniform_steps": params.step_distribution == "uniform",
        "independent": params.mutation == "independent",
        "halve_split": params.split == "halve",
        "union": params.crossover == "union",
        "generation": 0,
        "first_new_id": 0,
        "next_id": features + bool(params.bias_input) + outputs,
    }
    fields = [(name, "f8") for name in floats] + [(name, "i8") for name in integers]
    return np.array([(*floats.values(), *integers.values())], fields)


class Breeder:
    """Applies crossover and mutation, and hands out the markings of new nodes."""

    def __init__(
        self, params: NeatParams, special: str | None, features: int, outputs: int
    ) -> None:
        self._params = params
        self._features, self._outputs = features, outputs
        self._rules = _make_rules(params, special, features, outputs)
        self._activations = np.array([KINDS.index(name) for name in params.activations], np.int64)
        self._scratch = Scratch()

    @property
    def next_id(self) -> int:
        """Every node's id is below this."""
        return int(self._rules["next_id"][0])

    def found(self, count: int, rng: Generator) -> Genomes:
        """Genomes with every input linked to every output."""
        params, outputs = self._params, self._outputs
        inputs = self._features + bool(params.bias_input)
        nodes = np.zeros((count, outputs), NODE)
        nodes["id"] = inputs + np.arange(outputs)
        if params.output_activation == "random":
            nodes["kind"] = rng.choice(self._activations, nodes.shape)
        else:
            nodes["kind"] = KINDS.index(params.output_activation)
        links = np.zeros((count, outputs, inputs), LINK)
        links["key"] = nodes["id"].astype(np.int64)[..., None] << 32 | np.arange(inputs)
        links["enabled"] = True
        if params.weight_distribution == "uniform":
            links["weight"] = rng.uniform(-params.first_weight, params.first_weight, links.shape)
        else:
            links["weight"] = rng.normal(0, params.first_weight, links.shape)
        spans = np.zeros(count, SPAN)
        spans["nodes"], spans["links"] = outputs, outputs * inputs
        spans["first_node"] = np.arange(count) * outputs
        spans["first_link"] = np.arange(count) * outputs * inputs
        return Genomes(nodes.ravel(), links.ravel(), spans)

    def breed(self, parents: Genomes, matings: Matings, rng: Generator) -> Genomes:
        """The next generation. Its memory is used again for the generation after the next."""
        rules: Any = self._rules[0]
        rules["generation"] += 1
        rules["first_new_id"] = rules["next_id"]
        count, side, scratch = len(matings.fitter), rules["generation"] % 2, self._scratch
        nodes, links = count * _MOST_NEW_NODES, count * (_MOST_NEW_LINKS + self._features)
        for chosen in matings[: 2 if rules["union"] else 1]:
            nodes += int(parents.spans["nodes"][chosen].sum())
            links += int(parents.spans["links"][chosen].sum())
        children = Genomes(
            scratch.get(f"nodes {side}", nodes, NODE),
            scratch.get(f"links {side}", links, LINK),
            scratch.get(f"spans {side}", count, SPAN),
        )
        origins = scratch.get("origins", count * _MOST_NEW_NODES, np.int64)
        visits = scratch.get("visits", self.next_id + len(origins), _VISIT)
        nursery = Nursery(self._rules, self._activations, origins, visits)
        nodes, links = _breed(parents, matings, children, nursery, rng)
        return Genomes(children.nodes[:nodes], children.links[:links], children.spans)
