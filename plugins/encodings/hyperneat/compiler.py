"""Compiles CPPNs into programs, which `development` runs.

A program has a step for each node that the wanted outputs depend on, after the steps of the nodes
that feed it. A step's terms are its node's enabled links. Values lie in rows: first the inputs',
then one for each step.
"""

from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array

from .genes import Cppns, Genomes, is_special, links_in, nodes_in, source_of, target_of
from .scratch import Scratch

GROUP = 4
"""A weighted sum takes this many terms at a time, so a step's are padded with zeros."""

_STEP = np.dtype([("node", "i8"), ("first_term", "i8"), ("terms", "i8")])
_TERM = np.dtype([("row", "u4"), ("weight", "f4"), ("across", "f4")])
# By node id: its gene's place, its row, its incoming links, and the state of the walk there.
_ENTRY = np.dtype(
    [(name, "i4") for name in ("place", "row", "first_link", "end_link", "next_link", "needed_by")]
)
# In place of a row.
_UNVISITED, _WAITING = -1, -2
_NOBODY = -1


class Programs(NamedTuple):
    """Genome i has the steps from `starts[i]` to `starts[i + 1]`, and its results in `rows[i]`."""

    starts: Array
    steps: Array
    terms: Array
    rows: Array


def compile_cppns(cppns: Cppns, outputs: range, scratch: Scratch) -> Programs:
    """Every genome's program for these outputs. It is valid until the next call."""
    nodes, links, spans = cppns.genomes
    programs = Programs(
        scratch.get("starts", np.int64, len(spans) + 1),
        scratch.get("steps", _STEP, len(nodes)),
        scratch.get("terms", _TERM, len(links) + GROUP * len(nodes)),
        scratch.get("rows", np.int64, len(spans), len(outputs)),
    )
    entries = scratch.get("entries", _ENTRY, cppns.next_id)
    _compile(cppns.genomes, outputs.start, outputs.step, cppns.readout.gain, entries, programs)
    return programs


@harness.kernel(_nrt=False)
def _compile(
    genomes: Genomes, first: int, stride: int, gain: float, entries: Array, programs: Programs
) -> None:
    inputs, steps, terms = genomes.nodes[0].id, 0, 0
    for node_id in range(inputs):
        entries[node_id].row = node_id
    for index in range(len(genomes.spans)):
        span = genomes.spans[index]
        nodes, links = genomes.nodes[nodes_in(span)], genomes.links[links_in(span)]
        _fill_entries(nodes, links, entries)
        programs.starts[index] = steps
        for wanted in range(programs.rows.shape[1]):
            output = inputs + first + wanted * stride
            node_id = output
            entries[output].needed_by = _NOBODY
            while entries[output].row < 0:
                entry = entries[_next_ready(node_id, nodes, links, entries)]
                entry.row = inputs + steps - programs.starts[index]
                step = programs.steps[steps]
                step.node, step.first_term = span.first_node + entry.place, terms
                scale = np.float32(1 if is_special(nodes[entry.place].kind) else gain)
                incoming = links[entry.first_link : entry.end_link]
                step.terms = _write_terms(incoming, scale, entries, programs.terms[terms:])
                steps, terms = steps + 1, terms + _pad(programs.terms[terms:], step.terms)
                node_id = entry.needed_by
            programs.rows[index, wanted] = entries[output].row
    programs.starts[len(genomes.spans)] = steps


@harness.inline
def _fill_entries(nodes: Array, links: Array, entries: Array) -> None:
    """Links are grouped by target, in the nodes' order, so one pass finds each node's."""
    end = 0
    for place, node in enumerate(nodes):
        if node.id >= len(entries):
            raise ValueError("a mutation gave a node an id that `mark_node` did not hand out")
        entry = entries[node.id]
        entry.place, entry.row, entry.first_link, entry.next_link = place, _UNVISITED, end, end
        while end < len(links) and target_of(links[end].key) == node.id:
            end += 1
        entry.end_link = end
    if end < len(links):
        raise ValueError("a mutation left a CPPN's links out of order, or one with no target")


@harness.inline
def _next_ready(node_id: int, nodes: Array, links: Array, entries: Array) -> int:
    """Walk depth first against the links, from this node to one whose sources all have rows.

    Each node remembers who needs it and which link is next, so the walk needs no stack.
    """
    while True:
        entry = entries[node_id]
        entry.row = _WAITING
        source = _next_unvisited_source(entry, nodes, links, entries)
        if source == _NOBODY:
            return node_id
        entries[source].needed_by, node_id = node_id, source


@harness.inline
def _next_unvisited_source(entry: Any, nodes: Array, links: Array, entries: Array) -> Any:
    for place in range(entry.next_link, entry.end_link):
        source = source_of(links[place].key)
        if source < nodes[0].id or not links[place].enabled:
            continue
        if not _is_among(nodes, source, entries) or entries[source].row == _WAITING:
            raise ValueError("a mutation left a CPPN with a cycle, or a link with no source")
        if entries[source].row == _UNVISITED:
            entry.next_link = place + 1
            return source
    return _NOBODY


@harness.inline
def _is_among(nodes: Array, node_id: int, entries: Array) -> Any:
    """Entries are never cleared, so one counts only if the gene at its place has its id."""
    if node_id >= len(entries):
        return False
    place = entries[node_id].place
    return 0 <= place < len(nodes) and nodes[place].id == node_id


@harness.inline
def _write_terms(links: Array, scale: Any, entries: Array, terms: Array) -> int:
    """A term for each enabled link. A disabled one's is written over, which spares a branch."""
    count = 0
    for link in links:
        term, enabled = terms[count], link.enabled != 0
        term.row = entries[source_of(link.key) * enabled].row
        term.weight, term.across = link.weight * scale, link.across
        count += enabled
    return count


@harness.inline
def _pad(terms: Array, count: int) -> int:
    """Follow these terms with ones that add nothing. Returns the length of one or more groups."""
    for spare in range(count, count + GROUP):
        term = terms[spare]
        term.row, term.weight, term.across = 0, 0, 0
    return max(-(-count // GROUP), 1) * GROUP
