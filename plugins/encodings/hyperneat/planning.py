"""Turns genomes into programs: the nodes that one output depends on, in an order that works."""

from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array

from .genes import PRODUCT, Genomes, Scratch, routine, source_of, target_of

GROUP = 4
"""A weighted sum takes this many terms at a time, so a step's are padded with zeros."""

# A step is a node, and its terms are its enabled links. Each step fills one row of values.
_STEP = np.dtype([("node", "i8"), ("first_term", "i8"), ("terms", "i8")])
_TERM = np.dtype([("row", "u4"), ("weight", "f4"), ("across", "f4")])
_VISIT = np.dtype([(name, "i4") for name in ("node", "row", "first", "next", "end", "caller")])
_NOT_YET = -1


class Programs(NamedTuple):
    """Genome i's steps run from `starts[i]` to `starts[i + 1]`; the last is the output."""

    starts: Array
    steps: Array
    terms: Array


@routine
def _index(genomes: Genomes, span: Any, visits: Array) -> None:
    """Note, by node id, where each node of a genome and its incoming links are."""
    place, end = span.first_link, span.first_link + span.links
    for node in range(span.first_node, span.first_node + span.nodes):
        node_id = genomes.nodes[node].id
        visit = visits[node_id]
        visit.node, visit.row, visit.first, visit.next = node, _NOT_YET, place, place
        while place < end and target_of(genomes.links[place].key) == node_id:
            place += 1
        visit.end = place


@harness.inline
def _write_terms(links: Array, visit: Any, visits: Array, gain: Any, terms: Array) -> int:
    count = 0
    for link in links[visit.first : visit.end]:
        term = terms[count]
        term.row = visits[source_of(link.key)].row * link.enabled
        term.weight, term.across = link.weight * gain, link.across
        count += link.enabled
    for spare in range(count, count + GROUP):
        term = terms[spare]
        term.row, term.weight, term.across = 0, 0, 0
    return count


@routine
def _plan_all(genomes: Genomes, output: int, gain: Any, visits: Array, programs: Programs) -> None:
    """Walk depth first from the output, so that nodes which do not reach it cost nothing."""
    links, inputs = genomes.links, genomes.nodes[0].id
    for node_id in range(inputs):
        visits[node_id].row = node_id
    steps = terms = 0
    programs.starts[0] = 0
    for index in range(len(genomes.spans)):
        _index(genomes, genomes.spans[index], visits)
        node_id = inputs + output
        visits[node_id].caller = -1
        while node_id >= 0:
            visit = visits[node_id]
            for place in range(visit.next, visit.end):
                source = source_of(links[place].key)
                if visits[source].row == _NOT_YET and links[place].enabled:
                    visit.next, visits[source].caller = place + 1, node_id
                    node_id = source
                    break
            else:
                scale = gain if genomes.nodes[visit.node].kind < PRODUCT else np.float32(1)
                count = _write_terms(links, visit, visits, scale, programs.terms[terms:])
                step = programs.steps[steps]
                step.node, step.first_term, step.terms = visit.node, terms, count
                visit.row = inputs + steps - programs.starts[index]
                steps, terms = steps + 1, terms + max(-(-count // GROUP), 1) * GROUP
                node_id = visit.caller
        programs.starts[index + 1] = steps


@harness.kernel
def _plan(genomes: Genomes, output: int, gain: float, visits: Array, programs: Programs) -> None:
    _plan_all(genomes, output, np.float32(gain), visits, programs)


def plan(genomes: Genomes, output: int, gain: float, next_id: int, scratch: Scratch) -> Programs:
    """Every genome's program for one output. All node ids are below `next_id`."""
    programs = Programs(
        scratch.get("starts", len(genomes.spans) + 1, np.int64),
        scratch.get("steps", len(genomes.nodes), _STEP),
        scratch.get("terms", len(genomes.links) + GROUP * len(genomes.nodes), _TERM),
    )
    _plan(genomes, output, gain, scratch.get("visits", next_id, _VISIT), programs)
    return programs
