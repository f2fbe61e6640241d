"""Colours that are distinct within a comparison, and show in the UI's light and dark modes."""

import colorsys
import re
from collections.abc import Collection

import numpy as np

from harness.api.arrays import Array

_LEAST_LUMINANCE = 0.14  # a contrast of over 3 against the dark mode's background
_LEAST_DISTANCE = 0.1
_HEX = re.compile("#[0-9A-Fa-f]{6}")


def choose_colour(wish: str, taken: Collection[str]) -> str:
    """The wish, lightened if need be. If that is taken, the colour least like those that are."""
    others = np.array([_to_rgb(each) for each in taken if _HEX.fullmatch(each)]).reshape(-1, 3)

    def distance(colour: Array) -> float:
        return float(np.linalg.norm(others - colour, axis=1).min(initial=np.inf))

    colour = _lightened(_to_rgb(wish))
    if distance(colour) < _LEAST_DISTANCE:
        wheel = (
            colorsys.hls_to_rgb(hue / 24, lightness, 0.65)
            for hue in range(24)
            for lightness in (0.35, 0.5)
        )
        colour = max((_lightened(np.array(each)) for each in wheel), key=distance)
    return "#" + bytes(round(255 * part) for part in colour).hex().upper()


def _to_rgb(colour: str) -> Array:
    return np.array([part / 255 for part in bytes.fromhex(colour[1:])])


def _lightened(colour: Array) -> Array:
    while colour**2.2 @ (0.2126, 0.7152, 0.0722) < _LEAST_LUMINANCE:
        colour = colour + (1 - colour) / 20
    return colour
