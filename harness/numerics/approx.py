"""Float32 `sin`, `exp` and `tanh` for kernels. Unlike the C library's, they vectorise.

The polynomials are minimax fits. NaN stays NaN. Each docstring gives a tested error bound.
"""

from typing import Any

import numpy as np

from .kernels import inline

f32 = np.float32

_SINE = tuple(
    f32(c) for c in (-12.27121471, 41.20536529, -76.58009392, 81.59618324, -41.34142137, 6.28318282)
)
_EXP = tuple(f32(c) for c in (0.008290219282, 0.04189851943, 0.16667641, 0.499991452, 0.999999705))
# Split in two, so that a whole multiple of the first part is exact.
_TAU_HIGH, _TAU_LOW = f32(6.28125), f32(2 * np.pi - 6.28125)
_LN2_HIGH, _LN2_LOW = f32(0.693359375), f32(np.log(2) - 0.693359375)
_PER_TAU, _PER_LN2 = f32(1 / (2 * np.pi)), f32(1 / np.log(2))
# Adding this leaves a whole number, plus the exponent's bias, in the lowest bits.
_EXPONENT_SHIFT = f32(1.5 * 2**23 + 127)
# Well above the denormals, which are slow, even after a few multiplications.
_EXP_LOWEST, _EXP_HIGHEST = f32(-60), f32(88)


@inline
def sin_turns(turns: Any) -> Any:
    """sin(2 pi turns), within 1e-6 for every finite float32."""
    t = f32(turns) - np.rint(f32(turns))
    s = t * t
    high = (_SINE[0] * s + _SINE[1]) * s + _SINE[2]
    return t * (((high * s + _SINE[3]) * s + _SINE[4]) * s + _SINE[5])


@inline
def sin(x: Any) -> Any:
    """Within 2e-6 up to |x| = 1e4, then within 1e-7 |x|. Its size never exceeds 1 + 1e-6."""
    turns = np.rint(f32(x) * _PER_TAU)
    return sin_turns((f32(x) - turns * _TAU_HIGH - turns * _TAU_LOW) * _PER_TAU)


@inline
def exp(x: Any) -> Any:
    """Within 4e-7 of the value from -60 to 88. It is 0 below that, and exp(88) above."""
    bounded = _EXP_HIGHEST if f32(x) > _EXP_HIGHEST else f32(x)
    bounded = _EXP_LOWEST if bounded < _EXP_LOWEST else bounded
    shifted = f32(bounded * _PER_LN2 + _EXPONENT_SHIFT)
    twos = shifted - _EXPONENT_SHIFT
    r = bounded - twos * _LN2_HIGH - twos * _LN2_LOW
    near_one = ((((_EXP[0] * r + _EXP[1]) * r + _EXP[2]) * r + _EXP[3]) * r + _EXP[4]) * r + f32(1)
    scale = np.int32(shifted.view(np.int32) << 23).view(np.float32)
    return f32(0) if f32(x) < _EXP_LOWEST else near_one * scale


@inline
def tanh(x: Any) -> Any:
    """Within 3e-7 everywhere. It is exactly odd, and never exceeds 1 in size."""
    decay = exp(f32(-2) * abs(f32(x)))
    return np.copysign((f32(1) - decay) / (f32(1) + decay), f32(x))
