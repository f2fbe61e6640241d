"""The images that a robot drives on and sees: float32 `[y][x]`, 0 on the road and 1 off it."""

from functools import cache
from pathlib import Path

import numpy as np

import harness
from harness import Array

SIDE = 512

_HALF_WIDTH = 10
# A quarter of the figure of eight: straight from the field's centre to the joint, then an arc.
_JOINT = complex(35.7, 63.44)
_ARC_CENTRE, _ARC_RADIUS = 128, 112

_STRIPES = ((120, 196), (317, 405))
_STRIPE_SHARE = 112 / 255


@cache
def figure_of_eight() -> Array:
    folded = np.abs(np.arange(SIDE) + 0.5 - SIDE / 2)
    points = folded + 1j * folded[:, None]
    to_straight = np.abs(points - _JOINT * (points / _JOINT).real.clip(0, 1))
    angles = np.minimum(np.angle(points - _ARC_CENTRE), np.angle(_JOINT - _ARC_CENTRE))
    to_arc = np.abs(points - _ARC_CENTRE - _ARC_RADIUS * np.exp(1j * angles))
    return harness.as_float32(np.minimum(to_straight, to_arc) > _HALF_WIDTH)


def with_stripes(friction: Array) -> Array:
    """What the sensors see in the hardened task: stripes that have no bearing on the road."""
    stripes = np.zeros(SIDE)
    for first, last in _STRIPES:
        stripes[first : last + 1] = 1
    return harness.as_float32((1 - _STRIPE_SHARE) * friction + _STRIPE_SHARE * stripes)


def read_image(key: str, path: Path) -> Array:
    """Black is 0. White is 1, and so is what is transparent."""
    from PIL import Image

    try:
        with Image.open(path, formats=["PNG", "BMP", "GIF", "JPEG", "TIFF"]) as image:
            if image.size != (SIDE, SIDE):
                raise ValueError(f"this one is {image.width}×{image.height}")
            # Pillow would clip deeper pixels rather than scale them.
            if image.mode[0] in "IF":
                raise ValueError("this one has more bits")
            white = Image.new("RGBA", image.size, "white")
            grey = Image.alpha_composite(white, image.convert("RGBA")).convert("L")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise harness.BadInput(
            f"{key}: {path}: expected an 8-bit image of {SIDE}×{SIDE}, such as a PNG; {error}"
        ) from None
    return harness.as_float32(np.asarray(grey) / 255)
