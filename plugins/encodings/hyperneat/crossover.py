"""NEAT's crossover. The child starts as a copy of its fitter parent."""

from typing import Any

import numpy as np
from numpy.random import Generator

import harness
from harness import Array

from .genes import seek_link, seek_node, source_of, target_of
from .mutation import Context
from .routines import routine, unchecked_routine
from .structure import Child, has_link, has_node, insert_link, insert_node, makes_cycle

_COINS_PER_DRAW = 32


@routine
def cross(child: Child, nodes: Array, links: Array, context: Context, rng: Generator) -> None:
    """Cross the child with its other parent, whose genes these are."""
    _mix_matching_nodes(child, nodes, rng)
    _mix_matching_links(child, links, context.rules.enable_inherited, rng)
    if context.rules.union:
        _add_unmatched(child, nodes, links, context, rng)


@unchecked_routine
def _mix_matching_nodes(child: Child, theirs: Array, rng: Generator) -> None:
    """A node that both parents have comes from either."""
    match = 0
    for place in range(child.size.nodes):
        match, both_have_it = seek_node(theirs, child.nodes[place].id, match)
        if both_have_it:
            child.nodes[place] = _either(rng.random() < 0.5, theirs[match], child.nodes[place])


@unchecked_routine
def _mix_matching_links(child: Child, theirs: Array, enable_chance: float, rng: Generator) -> None:
    """So does a link. One that is disabled in either parent is enabled only by chance."""
    match = coins = 0
    for place, link in enumerate(child.links[: child.size.links]):
        heads, coins = _flip_coin(coins, place, rng)
        match, both_have_it = seek_link(theirs, link.key, match)
        enabled = link.enabled
        if both_have_it:
            enabled &= theirs[match].enabled
            child.links[place] = _either(heads, theirs[match], link)
        link.enabled = enabled != 0 or rng.random() < enable_chance


@routine
def _add_unmatched(
    child: Child, nodes: Array, links: Array, context: Context, rng: Generator
) -> None:
    """Add the other parent's own genes, short of the node limit and of any cycle."""
    rules = context.rules
    for node in nodes:
        node_id, kind = np.int64(node.id), np.int64(node.kind)
        if child.size.nodes < rules.max_nodes and not has_node(child, node_id):
            child.nodes[insert_node(child, node_id, kind)] = node
    for link in links:
        if (
            not has_link(child, link.key)
            and has_node(child, source_of(link.key))
            and has_node(child, target_of(link.key))
            and not makes_cycle(child, link.key, context.cycle_search)
        ):
            place = insert_link(child, link.key, 0.0, rules.generation)
            child.links[place] = link
            child.links[place].enabled = link.enabled != 0 or rng.random() < rules.enable_inherited


@harness.inline
def _flip_coin(coins: int, flips_so_far: int, rng: Generator) -> tuple[bool, int]:
    """A fair flip, and the coins that are left. One random number pays for many flips."""
    if flips_so_far % _COINS_PER_DRAW == 0:
        coins = int(rng.random() * 2**_COINS_PER_DRAW)
    return coins & 1 == 1, coins >> 1


@harness.inline
def _either(heads: bool, one: Any, other: Any) -> Any:
    """Choosing which gene to copy is quicker than a branch on whether to copy."""
    return one if heads else other
