"""The objects and the cases. A patch is a number of four bits: top left, top right, bottom left
and bottom right, from the highest bit down."""

import numpy as np

from harness import Array

PIXELS = 4
VALUES = 2**PIXELS

# The left objects, then the right ones.
_OBJECTS = {
    "kashtan-alon": (
        "0010 1000 1010 0111 1011 1101 1110 1111",
        "0001 0100 0101 0111 1011 1101 1110 1111",
    ),
    "leo": (
        "0000 0001 0010 0100 1000 0011 0111 1011",
        "0000 0001 0010 0100 1000 1100 1101 1110",
    ),
}


def objects(name: str, rng: np.random.Generator) -> Array:
    """`(2, 16)`: whether each patch is a left object, and whether it is a right one."""
    if name == "random":
        return np.array([rng.permutation(VALUES) < VALUES // 2 for _ in range(2)])
    return np.array(
        [[f"{n:04b}" in side.split() for n in range(VALUES)] for side in _OBJECTS[name]]
    )


def all_pairs() -> Array:
    """The `(256, 2)` cases of two modules."""
    return np.stack(np.divmod(np.arange(VALUES**2), VALUES), axis=1)


def balanced(count: int, modules: int, rng: np.random.Generator) -> Array:
    """`(count, modules)` random cases, in which every patch takes each value equally often."""
    return rng.permuted(np.tile(np.arange(count)[:, None] % VALUES, modules), axis=0)


def without(cases: Array, seen: Array) -> Array:
    known = {case.tobytes() for case in seen}
    return cases[[case.tobytes() not in known for case in cases]]


def pixels(cases: Array) -> Array:
    """The network's inputs, `(cases, 4 × modules)`, each ±1."""
    bits = cases[..., None] >> np.arange(PIXELS)[::-1] & 1
    return np.asarray(2 * bits - 1, np.float32).reshape(len(cases), -1)
