"""Edits to a genome's graph that keep it sorted and within its memory."""

from typing import Any, NamedTuple

import numpy as np

from harness import Array

from .genes import link_key, seek_node, source_of, target_of
from .routines import routine

CYCLE_SEARCH = np.dtype([("seen", "i4"), ("below", "i4")])
"""For each node id: whether `makes_cycle` has met it, and the id under it on the stack."""


class OutOfRoom(Exception):
    """The children's memory is full. The breeder starts the generation again with more."""


class Child(NamedTuple):
    """A genome in the making. Its arrays have room to spare; `size` counts the genes in use."""

    nodes: Array
    links: Array
    size: Any


@routine
def find_link(child: Child, key: int) -> int:
    """Where a link with this key is, or would go."""
    low, high = 0, child.size.links
    while low < high:
        middle = (low + high) >> 1
        if child.links[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return low


@routine
def has_link(child: Child, key: int) -> Any:
    place = find_link(child, key)
    return place < child.size.links and child.links[place].key == key


@routine
def has_node(child: Child, node_id: Any) -> bool:
    """Inputs count, though they have no gene."""
    return node_id < child.nodes[0].id or seek_node(child.nodes[: child.size.nodes], node_id, 0)[1]


@routine
def insert_link(child: Child, key: int, weight: float, born: int) -> int:
    """Add an enabled, ordinary link and return its place."""
    if child.size.links == len(child.links):
        raise OutOfRoom
    if has_link(child, key):
        raise ValueError("a mutation added a link that was there already; ask has_link first")
    place = find_link(child, key)
    for later in range(child.size.links, place, -1):
        child.links[later] = child.links[later - 1]
    child.size.links += 1
    link = child.links[place]
    link.key, link.weight, link.born = key, weight, born
    link.across, link.enabled, link.shaping = 0, True, False
    return place


@routine
def insert_node(child: Child, node_id: Any, kind: Any) -> int:
    """Add a node with no bias and return its place."""
    if child.size.nodes == len(child.nodes):
        raise OutOfRoom
    if has_node(child, node_id):
        raise ValueError("a mutation added a node that was there already; take ids from mark_node")
    place: int = child.size.nodes
    while place > 0 and child.nodes[place - 1].id > node_id:
        child.nodes[place] = child.nodes[place - 1]
        place -= 1
    child.size.nodes += 1
    node = child.nodes[place]
    node.id, node.kind = node_id, kind
    node.bias, node.across, node.width = 0, 0, 0
    return place


@routine
def makes_cycle(child: Child, key: int, search: Array) -> bool:
    """Whether this link's target is among its source's ancestors.

    Disabled links count, as they may be enabled again. `search` is working space.
    """
    source, target = source_of(key), target_of(key)
    first_output = child.nodes[0].id
    if source < first_output or source == target:
        return bool(source == target)
    for place in range(child.size.nodes):
        search[child.nodes[place].id].seen = False
    top = source
    search[source].below = -1
    while top >= 0:
        node, top = top, search[top].below
        for place in range(find_link(child, link_key(0, node)), child.size.links):
            if target_of(child.links[place].key) != node:
                break
            ancestor = source_of(child.links[place].key)
            if ancestor == target:
                return True
            if ancestor >= first_output and not search[ancestor].seen:
                search[ancestor].seen = True
                search[ancestor].below = top
                top = ancestor
    return False
