"""How genomes lie in arrays.

A node's marking is its id: the inputs come first, then the outputs, then hidden nodes in the order
of their invention. Inputs have no gene. A link's marking is its two ends' ids, packed into a key.
A genome's nodes are sorted by id and its links by key, which groups them by target.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array

from .activations import BUILT_IN

# A node's kind is a place in `list_kinds`. A special node is no function of a weighted sum.
SPECIAL_KINDS = ("rbf", "wavelet", "product")
RBF, WAVELET, PRODUCT = range(len(SPECIAL_KINDS))
FIRST_ACTIVATION = len(SPECIAL_KINDS)
BUILT_IN_KINDS = (*SPECIAL_KINDS, *BUILT_IN)
FIRST_OWN_ACTIVATION = len(BUILT_IN_KINDS)

# `across` belongs to a wavelet's second axis, and `width` to basis (radial and wavelet) nodes.
NODE = np.dtype([("id", "i4"), ("kind", "i4"), ("bias", "f4"), ("across", "f4"), ("width", "f4")])
# A `shaping` link holds a part of a basis node's position, or its amplitude. It takes small steps.
LINK = np.dtype(
    [
        ("key", "i8"),
        ("weight", "f4"),
        ("across", "f4"),
        ("born", "i4"),
        ("enabled", "i2"),
        ("shaping", "i2"),
    ]
)
SPAN = np.dtype([("first_node", "i8"), ("nodes", "i8"), ("first_link", "i8"), ("links", "i8")])


class Genomes(NamedTuple):
    """A population: its genes end to end, and a span for each genome."""

    nodes: Array
    links: Array
    spans: Array

    @classmethod
    def of(cls, nodes: Array, links: Array) -> "Genomes":
        """From a row of nodes and a row of links for each genome, in any order."""
        spans = np.zeros(len(nodes), SPAN)
        spans["nodes"], spans["links"] = nodes.shape[1], links.shape[1]
        spans["first_node"] = np.arange(len(nodes)) * nodes.shape[1]
        spans["first_link"] = np.arange(len(links)) * links.shape[1]
        nodes = np.take_along_axis(nodes, nodes["id"].argsort(kind="stable"), axis=1)
        links = np.take_along_axis(links, links["key"].argsort(kind="stable"), axis=1)
        return cls(nodes.ravel(), links.ravel(), spans)


class Readout(NamedTuple):
    """The numbers that it takes, besides the genes, to turn a CPPN into weights."""

    gain: float
    bias_input: float
    expression_threshold: float
    expression_full: float


class Cppns(NamedTuple):
    """Genomes with all that it takes to run them. Every node's id is below `next_id`."""

    genomes: Genomes
    next_id: int
    kinds: tuple[str, ...]
    readout: Readout


def list_kinds(used: Iterable[str]) -> tuple[str, ...]:
    """Every built-in kind of node, and then the user's own among these."""
    return tuple(dict.fromkeys([*BUILT_IN_KINDS, *used]))


def genes_of(genomes: Genomes, index: int) -> tuple[Array, Array]:
    """One genome's nodes and links."""
    first_node, nodes, first_link, links = genomes.spans[index].item()
    return (
        genomes.nodes[first_node : first_node + nodes],
        genomes.links[first_link : first_link + links],
    )


@harness.inline
def nodes_in(span: Any) -> slice:
    return slice(span.first_node, span.first_node + span.nodes)


@harness.inline
def links_in(span: Any) -> slice:
    return slice(span.first_link, span.first_link + span.links)


@harness.inline
def link_key(source: Any, target: Any) -> Any:
    return np.int64(target) << 32 | np.int64(source)


@harness.inline
def source_of(key: Any) -> Any:
    return key & 0xFFFFFFFF


@harness.inline
def target_of(key: Any) -> Any:
    return key >> 32


@harness.inline
def is_basis(kind: Any) -> Any:
    return (kind == RBF) | (kind == WAVELET)


@harness.inline
def is_special(kind: Any) -> Any:
    return kind < FIRST_ACTIVATION


@harness.inline
def seek_link(links: Array, key: int, start: int) -> tuple[int, bool]:
    """Move on from `start` to where this key would be. Returns that place, and whether it is.

    Keys are sorted, so seeking one genome's links in turn reads another genome's just once.
    """
    place = start  # an unsigned index spares Numba's test for a negative one
    while place < len(links) - 1 and links[np.uint64(place)].key < key:
        place += 1
    return place, len(links) > 0 and links[np.uint64(place)].key == key


@harness.inline
def seek_node(nodes: Array, node_id: int, start: int) -> tuple[int, bool]:
    """As `seek_link`."""
    place = start
    while place < len(nodes) - 1 and nodes[place].id < node_id:
        place += 1
    return place, nodes[place].id == node_id
