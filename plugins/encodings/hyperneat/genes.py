"""How genomes lie in arrays.

A node's marking is its id: the inputs come first, then the outputs, then hidden nodes in the order
of their invention. Inputs have no gene. A link's marking is its two ends' ids, packed into a key.
A genome's nodes are sorted by id and its links by key, which groups them by target.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast, get_args

import numba
import numpy as np

import harness
from harness import Array

from .params import Activation

Function = TypeVar("Function", bound=Callable[..., Any])

# The codes follow the order of the names.
KINDS: tuple[str, ...] = (*get_args(Activation), "product", "rbf", "wavelet")
(SIN, CLIP, LINEAR, GAUSS, SIGMOID, ABS, WIDE_CLIP, BELL, SIGNED_SIGMOID) = range(9)
PRODUCT, RBF, WAVELET = range(9, len(KINDS))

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


class Scratch:
    """Arrays that are used again each generation, grow at need and stay out of checkpoints."""

    _CACHE_LINE = 64

    def __init__(self) -> None:
        self._arrays: dict[str, Array] = {}

    def get(self, name: str, size: int, dtype: Any) -> Array:
        """`(size,)` of any content, aligned for vector loads."""
        if name not in self._arrays or len(self._arrays[name]) < size:
            length = (size + size // 4) * np.dtype(dtype).itemsize
            memory = np.empty(length + self._CACHE_LINE, np.uint8)
            start = -memory.ctypes.data % self._CACHE_LINE
            self._arrays[name] = memory[start : start + length].view(dtype)
        return self._arrays[name][:size]

    def __reduce__(self) -> tuple[Any, ...]:
        return Scratch, ()


def routine(function: Function) -> Function:
    """A part of a kernel that allocates nothing, and so need not count references to arrays."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "fastmath": {"contract"}}
    return cast(Function, numba.njit(_nrt=False, error_model="numpy", **options)(function))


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
    return kind >= RBF


@harness.inline
def clip(value: Any, limit: Any) -> Any:
    return min(max(value, -limit), limit)


def genes_of(genomes: Genomes, index: int) -> tuple[Array, Array]:
    """One genome's nodes and links."""
    first_node, nodes, first_link, links = genomes.spans[index].item()
    return (
        genomes.nodes[first_node : first_node + nodes],
        genomes.links[first_link : first_link + links],
    )
