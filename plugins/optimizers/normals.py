"""Normal deviates as a function of a seed and a position.

With no state to carry from one to the next, the loops vectorise, which NumPy's generators do not.
"""

from typing import Any

import numpy as np

import harness
from harness import approx

f32, u64 = np.float32, np.uint64

_LN2, _ROOT_HALF_BITS = f32(np.log(2)), f32(np.sqrt(0.5)).view(np.int32)


def draw_seeds(rng: np.random.Generator, count: int) -> harness.Array:
    return rng.integers(2**64, size=count, dtype=u64)


@harness.kernel
def fill_normal(seed: Any, out: harness.Array) -> None:
    """Float32 from N(0, 1), by the Box-Muller transform. No value's size exceeds 6.7."""
    pairs = len(out) // 2
    first, second = out[:pairs], out[pairs : 2 * pairs]
    # Three short loops are twice as fast as one long chain of dependent steps.
    for i in range(pairs):
        first[i], second[i] = _uniforms(seed, i)
    for i in range(pairs):
        first[i] = _radius(first[i])
    for i in range(pairs):
        first[i], second[i] = _on_circle(first[i], second[i])
    if len(out) % 2:
        area, turns = _uniforms(seed, pairs)
        out[-1] = _on_circle(_radius(area), turns)[0]


@harness.inline
def _radius(area: Any) -> Any:
    return np.sqrt(f32(-2) * _log(area))


@harness.inline
def _on_circle(radius: Any, turns: Any) -> tuple[Any, Any]:
    return radius * approx.sin_turns(turns), radius * approx.sin_turns(turns + f32(0.25))


@harness.inline
def _uniforms(seed: Any, position: Any) -> tuple[Any, Any]:
    bits = _split_mix(seed, position)
    return _uniform(bits >> u64(32)), _uniform(bits)


@harness.inline
def _split_mix(seed: Any, position: Any) -> Any:
    """One output of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = seed + u64(position) * u64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> u64(27))) * u64(0x94D049BB133111EB)
    return bits ^ (bits >> u64(31))


@harness.inline
def _uniform(bits: Any) -> Any:
    """In (0, 1], from the lowest 31 bits. AVX2 converts only signed 32-bit integers."""
    return (f32(np.int32(bits & u64(0x7FFFFFFF))) + f32(0.5)) * f32(2.0**-31)


@harness.inline
def _log(x: Any) -> Any:
    """Unlike the C library's, it vectorises: x = m 2^e with m near 1, and ln m is a series."""
    bits = f32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _ROOT_HALF_BITS) >> 23)
    m = np.int32(bits - (exponent << 23)).view(np.float32)
    t = (m - f32(1)) / (m + f32(1))
    s = t * t
    return f32(exponent) * _LN2 + t * (
        f32(2) + s * (f32(2 / 3) + s * (f32(2 / 5) + s * f32(2 / 7)))
    )
