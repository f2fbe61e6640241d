"""From a pattern's raw value to a weight."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

_ZERO = np.float32(0)


def express(raw: Any, threshold: Any = 0.3, full: Any = 3.0, max_weight: Any = 3.0) -> Any:
    """Zero up to `threshold`, then rising evenly to `max_weight` at `full`, with the sign of `raw`.

    It takes arrays, and scalars inside a kernel. There, pass all four as float32 for speed.
    """
    strength = (np.abs(raw) - threshold) * (max_weight / (full - threshold))
    # Adding zero turns -0.0 into 0.0, so that equal networks have equal bytes.
    return np.copysign(np.minimum(np.maximum(strength, _ZERO), max_weight), raw) + _ZERO


register_jitable(forceinline=True, error_model="numpy")(express)
