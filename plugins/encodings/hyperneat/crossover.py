"""NEAT's crossover. The child starts as a copy of its fitter parent."""

import numpy as np
from numpy.random import Generator

from harness import Array

from .genes import routine, source_of, target_of
from .mutation import Nursery
from .structure import Child, has_link, has_node, insert_link, insert_node, makes_cycle

_COINS = 32  # fair bits taken from one random number


@routine
def mix_matching(child: Child, nodes: Array, links: Array, enable: float, rng: Generator) -> None:
    """Take each gene that both parents have from either. A disabled link is enabled by chance."""
    other = 0
    for place in range(child.size.nodes):
        node_id = child.nodes[place].id
        while other < len(nodes) - 1 and nodes[other].id < node_id:
            other += 1
        if nodes[other].id == node_id:
            child.nodes[place] = nodes[other] if rng.random() < 0.5 else child.nodes[place]
    other = coins = 0
    for place in range(child.size.links):
        coins = coins >> 1 if place % _COINS else int(rng.random() * 2**_COINS)
        link = child.links[place]
        while other < len(links) - 1 and links[other].key < link.key:
            other += 1
        enabled = link.enabled
        if links[other].key == link.key:
            enabled &= links[other].enabled
            child.links[place] = links[other] if coins & 1 else link
        link.enabled = enabled != 0 or rng.random() < enable


@routine
def add_unmatched(
    child: Child, nodes: Array, links: Array, nursery: Nursery, rng: Generator
) -> None:
    """Add the other parent's own genes, short of the node limit and of any cycle."""
    rules = nursery.rules
    for node in nodes:
        node_id, kind = np.int64(node.id), np.int64(node.kind)
        if child.size.nodes < rules.max_nodes and not has_node(child, node_id):
            child.nodes[insert_node(child, node_id, kind)] = node
    for link in links:
        source, target = source_of(link.key), target_of(link.key)
        if has_link(child, link.key) or not has_node(child, target):
            continue
        has_source = source < child.nodes[0].id or has_node(child, source)
        if has_source and not makes_cycle(child, link.key, nursery.visits):
            place = insert_link(child, link.key, 0.0, rules.generation)
            child.links[place] = link
            child.links[place].enabled = link.enabled != 0 or rng.random() < rules.enable_inherited
