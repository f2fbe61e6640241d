"""Grows ES-HyperNEAT's networks on the lattice, for a whole population."""

from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array, express

from .activations import RowActivator
from .compiler import Programs, compile_cppns
from .genes import Cppns, Readout
from .interpreter import make_rows, own_activator, run_program
from .layout import Layout
from .quadtree import CELLS, Search, Thresholds, Tree, find_cells, whole_tree
from .routines import unchecked_routine
from .scratch import Scratch

f32 = np.float32

_LINK = np.dtype([("source", "u4"), ("target", "u4"), ("place", "u4"), ("weight", "f4")])


class _Pattern(NamedTuple):
    """What it takes to ask a population's CPPNs for weights."""

    genes: Array
    programs: Programs
    readout: Readout
    values: Array


class _Room(NamedTuple):
    """Working space: one network's links, and its hidden nodes in the order of their discovery."""

    links: Array
    hidden: Array
    probed: Array
    search: Search


def grow_networks(
    cppns: Cppns,
    layout: Layout,
    thresholds: Thresholds,
    iterations: int,
    scratch: Scratch,
    weights: Array,
) -> Array:
    """Write each CPPN's links, from its first output, into a row of `weights` that has zeros.

    Returns which of the lattice's nodes each network has, `(genomes, 84)`.
    """
    tree = whole_tree()
    programs = compile_cppns(cppns, range(1), scratch)
    values = make_rows(cppns, len(tree.x), scratch)
    room = _Room(
        scratch.get("found links", _LINK, len(layout.nodes) * CELLS),
        np.empty(CELLS, np.uint32),
        scratch.get("probed", f32, len(tree.x)),
        Search(np.empty(CELLS, np.bool_), np.empty(CELLS, np.uint32), np.empty(CELLS, np.uint32)),
    )
    pattern = _Pattern(cppns.genomes.nodes, programs, cppns.readout, values)
    used = np.zeros((len(weights), CELLS - 1), np.bool_)
    _grow(pattern, own_activator(cppns), layout, tree, thresholds, iterations, room, weights, used)
    return used


@harness.kernel
def _grow(
    pattern: _Pattern,
    activate_own: RowActivator | None,
    layout: Layout,
    tree: Tree,
    thresholds: Thresholds,
    iterations: int,
    room: _Room,
    weights: Array,
    used: Array,
) -> None:
    reached, useful = np.empty(len(layout.nodes), np.bool_), np.empty(len(layout.nodes), np.bool_)
    inputs = np.arange(CELLS, layout.first_output).astype(np.uint32)
    outputs = np.arange(layout.first_output, len(layout.nodes)).astype(np.uint32)
    setting = pattern, layout, tree, thresholds, room
    for index in range(len(weights)):
        reached[:CELLS], reached[CELLS:] = False, True
        frontier, links, hidden = inputs, 0, 0
        for _ in range(1 + iterations):
            known_links, known_hidden = links, hidden
            links = _explore(frontier, True, index, activate_own, setting, links)
            for link in room.links[known_links:links]:
                room.hidden[hidden] = link.target
                hidden += not reached[link.target]
                reached[link.target] = True
            frontier = room.hidden[known_hidden:hidden]
        if hidden:
            links = _explore(outputs, False, index, activate_own, setting, links)

        useful[: layout.first_output], useful[layout.first_output :] = False, True
        _spread_backwards(room.links[:links], useful)
        for link in room.links[:links]:
            if reached[link.source] & useful[link.target]:
                weights[index, link.place] = link.weight
        for cell in room.hidden[:hidden]:
            used[index, layout.ranks[cell]] = useful[cell]


@unchecked_routine
def _explore(
    fixed_nodes: Array,
    outwards: bool,
    index: int,
    activate_own: RowActivator | None,
    setting: tuple[_Pattern, Layout, Tree, Thresholds, _Room],
    links: int,
) -> int:
    """Add the upward links from these nodes, or else to them. Returns the new number of links."""
    pattern, layout, tree, thresholds, room = setting
    threshold, full = (
        f32(pattern.readout.expression_threshold),
        f32(pattern.readout.expression_full),
    )
    for number in fixed_nodes:
        node = layout.nodes[number]
        _write_inputs(node, outwards, layout.deltas, tree, pattern)
        run_program(
            pattern.genes, pattern.programs, index, activate_own, pattern.values, len(tree.x)
        )
        raw = pattern.values[pattern.programs.rows[index, 0]]
        for i in range(len(tree.x)):
            room.probed[i] = express(raw[i], threshold, full, f32(layout.max_weight))
        for cell in room.search.found[: find_cells(room.probed, tree, thresholds, room.search)]:
            link = room.links[links]
            link.source, link.target = (number, cell) if outwards else (cell, number)
            link.place = node.first + layout.ranks[cell] * node.stride
            link.weight = room.probed[cell]
            links += node.y < tree.y[cell] if outwards else tree.y[cell] < node.y
    return links


@harness.inline
def _write_inputs(node: Any, outwards: bool, deltas: bool, tree: Tree, pattern: _Pattern) -> None:
    """The features of the connections between a node and every probe, and the constant input."""
    values, width = pattern.values, len(tree.x)
    fixed, probe = (0, 2) if outwards else (2, 0)
    for axis, (own, theirs) in enumerate(((node.x, tree.x), (node.y, tree.y))):
        for i in range(width):
            values[fixed + axis, i] = own
        for i in range(width):
            values[probe + axis, i] = theirs[i]
        for i in range(width if deltas else 0):
            values[4 + axis, i] = theirs[i] - own if outwards else own - theirs[i]
    for row in range(6 if deltas else 4, pattern.genes[0].id):
        for i in range(width):
            values[row, i] = pattern.readout.bias_input


@harness.inline
def _spread_backwards(links: Array, useful: Array) -> None:
    """Mark each node that leads to a marked one. Links were found forwards, so few passes do."""
    changed = True
    while changed:
        changed = False
        for link in links[::-1]:
            if useful[link.target] and not useful[link.source]:
                useful[link.source] = changed = True
