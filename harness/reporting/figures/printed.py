"""Finished drawings, as bytes."""

from typing import NamedTuple


class Plate(NamedTuple):
    """A figure: for the folder, for print and for the page."""

    stem: str
    caption: str
    inches: float
    png: bytes
    pdf: bytes
    svg: bytes


class Picture(NamedTuple):
    """Of a champion."""

    caption: str
    kind: str
    content: bytes
