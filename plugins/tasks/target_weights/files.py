"""Reads a matrix from a file. What is wrong with one is raised as a `ValueError`."""

from pathlib import Path

import numpy as np
from xxhash import xxh3_128_digest

from harness import Array

from .table import Layout, read_table

MAX_WEIGHTS = 4096**2
_MAX_BYTES = 32 * MAX_WEIGHTS
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
_MOST_BYTES_KEPT = 500_000_000
_parsed: dict[tuple[bytes, Layout], tuple[Array, list[str]]] = {}


def read_matrix(path: Path, layout: Layout) -> tuple[Array, list[str]]:
    """The matrix, and a phrase for each part of the file that was left out."""
    if path.suffix.lower() not in (".npy", *_TEXT_SUFFIXES):
        raise ValueError(f"expected a name that ends in .npy or {', '.join(_TEXT_SUFFIXES)}")
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"the file is over {_MAX_BYTES >> 20} MB; use a smaller matrix")
    if path.suffix.lower() == ".npy":
        return _read_npy(path), []
    return _read_text_once(path, layout)


def _read_npy(path: Path) -> Array:
    try:
        # Mapping never unpickles, and allocates nothing on the word of the file's header.
        matrix: Array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise ValueError(f"expected numbers as numpy.save writes them ({error})") from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"expected real numbers of shape (sources, targets), got {matrix.dtype} {matrix.shape}"
        )
    return matrix


def _read_text_once(path: Path, layout: Layout) -> tuple[Array, list[str]]:
    """A task is built anew for each seed and each slice of a run."""
    key = xxh3_128_digest(content := path.read_bytes()), layout
    if key not in _parsed:
        # The newest makes room: a sweep comes round to each file in turn.
        while sum(matrix.nbytes for matrix, _ in _parsed.values()) > _MOST_BYTES_KEPT:
            _parsed.popitem()
        _parsed[key] = _read_text(content, layout)
    return _parsed[key]


def _read_text(content: bytes, layout: Layout) -> tuple[Array, list[str]]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"save it as CSV in UTF-8 ({error})") from None
    return read_table(text, layout)
