"""Makes the first generation, and each later one from its parents."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

import harness
from harness import Array

from .crossover import cross
from .genes import LINK, NODE, SPAN, SPECIAL_KINDS, Genomes, links_in, list_kinds, nodes_in
from .mutation import Context, mutate
from .params import BasisParams, NeatParams
from .routines import routine
from .scratch import Scratch
from .structure import CYCLE_SEARCH, Child, OutOfRoom


class Matings(NamedTuple):
    """For each child: its two parents' indices, and whether it is the fitter's exact copy."""

    fitter: Array
    other: Array
    elite: Array


class Form(NamedTuple):
    """What all the CPPNs of a run have. Gates are further outputs, which stay linear."""

    features: int
    outputs: int
    gates: int = 0


@harness.kernel
def _breed(
    parents: Genomes, matings: Matings, children: Genomes, shared: Context, rng: Generator
) -> tuple[int, int]:
    """Fill `children`, and return how many nodes and links they have in all."""
    # The rules come as an array of one record, so that their counters change in place.
    context = Context(shared.rules[0], shared.activations, shared.origins, shared.cycle_search)
    nodes = links = 0
    for index in range(len(children.spans)):
        span = children.spans[index]
        span.first_node, span.first_link = nodes, links
        child = Child(children.nodes[nodes:], children.links[links:], span)
        _make_child(child, parents, matings, index, context, rng)
        nodes, links = nodes + span.nodes, links + span.links
    return nodes, links


@routine
def _make_child(
    child: Child, parents: Genomes, matings: Matings, index: int, context: Context, rng: Generator
) -> None:
    fitter, other = parents.spans[matings.fitter[index]], parents.spans[matings.other[index]]
    _copy_genes(child, parents.nodes[nodes_in(fitter)], parents.links[links_in(fitter)])
    if matings.elite[index]:
        return
    if rng.random() < context.rules.crossover_rate:
        cross(child, parents.nodes[nodes_in(other)], parents.links[links_in(other)], context, rng)
    mutate(child, context, rng)


@harness.inline
def _copy_genes(child: Child, nodes: Array, links: Array) -> None:
    if len(nodes) > len(child.nodes) or len(links) > len(child.links):
        raise OutOfRoom
    child.size.nodes, child.size.links = len(nodes), len(links)
    for place, node in enumerate(nodes):
        child.nodes[place] = node
    for place, link in enumerate(links):
        child.links[place] = link


def _make_rules(params: NeatParams, special: str | None, form: Form) -> Array:
    """The numbers that the kernels need, as one record of the same type for every variant."""
    fields = BasisParams.model_fields.items()
    floats = {name: getattr(params, name, 0.0) for name, each in fields if each.annotation is float}
    integers = {
        name: getattr(params, name, 0) for name, each in fields if each.annotation in (int, bool)
    }
    outputs = form.outputs + form.gates
    integers |= {
        "features": form.features,
        "outputs": outputs,
        "first_fixed_output": form.outputs if params.output_activation == "random" else 0,
        "max_nodes": 2**62 if params.max_hidden is None else outputs + params.max_hidden,
        "special": SPECIAL_KINDS.index(special) if special else -1,
        "uniform_weights": params.weight_distribution == "uniform",
        "uniform_steps": params.step_distribution == "uniform",
        "independent": params.mutation == "independent",
        "halve_split": params.split == "halve",
        "union": params.crossover == "union",
        "generation": 0,
        "first_new_id": 0,
        "next_id": 0,
    }
    layout = [(name, "f8") for name in floats] + [(name, "i8") for name in integers]
    return np.array([(*floats.values(), *integers.values())], layout)


class Breeder:
    """Applies crossover and mutation, and hands out the markings of new nodes."""

    def __init__(self, params: NeatParams, special: str | None, form: Form) -> None:
        self._params, self._form = params, form
        fixed = [] if params.output_activation == "random" else [params.output_activation]
        self.kinds = list_kinds([*params.activations, *fixed])
        self._activations = np.array([self.kinds.index(name) for name in params.activations])
        self._rules = _make_rules(params, special, form)
        self._spare_genes = 1
        self._scratch = Scratch()

    def first_generation(self, count: int, rng: Generator) -> Genomes:
        """Genomes with every input linked to every output."""
        params, (features, outputs, gates) = self._params, self._form
        inputs = features + bool(params.bias_input)
        nodes = np.zeros((count, outputs + gates), NODE)
        nodes["id"] = inputs + np.arange(outputs + gates)
        nodes["kind"] = self.kinds.index("linear")
        if params.output_activation == "random":
            nodes["kind"][:, :outputs] = rng.choice(self._activations, (count, outputs))
        else:
            nodes["kind"][:, :outputs] = self.kinds.index(params.output_activation)
        links = np.zeros((*nodes.shape, inputs), LINK)
        links["key"] = nodes["id"].astype(np.int64)[..., None] << 32 | np.arange(inputs)
        links["enabled"] = True
        if params.weight_distribution == "uniform":
            links["weight"] = rng.uniform(-params.first_weight, params.first_weight, links.shape)
        else:
            links["weight"] = rng.normal(0, params.first_weight, links.shape)
        return Genomes.of(nodes, links.reshape(count, -1))

    def breed(
        self, parents: Genomes, next_id: int, matings: Matings, rng: Generator
    ) -> tuple[Genomes, int]:
        """The next generation and the next free id. Two generations later its memory is reused.

        Nothing says how much a mutation may add. If the children do not fit, they are bred again
        from the same random numbers with more room, so the room never changes a result.
        """
        self._rules["generation"] += 1
        before = rng.bit_generator.state
        while True:
            try:
                return self._breed_within_room(parents, next_id, matings, rng)
            except OutOfRoom:
                rng.bit_generator.state = before
                self._spare_genes *= 2

    def _breed_within_room(
        self, parents: Genomes, next_id: int, matings: Matings, rng: Generator
    ) -> tuple[Genomes, int]:
        rules: Any = self._rules[0]
        rules["first_new_id"] = rules["next_id"] = next_id
        count, side, scratch = len(matings.fitter), rules["generation"] % 2, self._scratch
        spare = count * self._spare_genes
        children = Genomes(
            scratch.get(f"nodes {side}", NODE, len(parents.nodes) + spare),
            scratch.get(f"links {side}", LINK, len(parents.links) + spare),
            scratch.get(f"spans {side}", SPAN, count),
        )
        origins = scratch.get("origins", np.int64, spare)
        cycle_search = scratch.get("cycle search", CYCLE_SEARCH, next_id + spare)
        context = Context(self._rules, self._activations, origins, cycle_search)
        nodes, links = _breed(parents, matings, children, context, rng)
        used = Genomes(children.nodes[:nodes], children.links[:links], children.spans)
        return used, int(rules["next_id"])
