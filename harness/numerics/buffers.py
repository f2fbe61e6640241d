"""Arrays laid out for vector instructions."""

import math

import numpy as np
from numpy.typing import DTypeLike

from harness.api.arrays import Array

_CACHE_LINE = 64


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """As `np.empty`, but starting on a cache line, so that no vector load straddles two."""
    count = math.prod(shape) if isinstance(shape, tuple) else shape
    room = np.empty(count * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room, offset=-room.ctypes.data % _CACHE_LINE)
