"""The array type of the public interface."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
"""A NumPy array of any type."""


def read_only(array: Array) -> Array:
    """A view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def as_float32(weights: ArrayLike) -> Array:
    """Contiguous, read-only float32, so that a kernel is compiled for one array type only."""
    return read_only(np.ascontiguousarray(weights, dtype=np.float32))
