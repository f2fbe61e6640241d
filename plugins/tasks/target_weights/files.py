"""Reads a matrix from a file. What is wrong with one is raised as a `ValueError`."""

import csv
import io
import math
import re
from pathlib import Path

import numpy as np

from harness import Array

MAX_WEIGHTS = 4096**2
_MAX_BYTES = 32 * MAX_WEIGHTS
# NumPy's comments and Excel's separator line. The space tells a comment from #DIV/0!.
_NOTE = re.compile(r"^(# .*|sep=.)$", re.MULTILINE)


def read_matrix(path: Path) -> Array:
    readers = {".npy": _read_npy, ".csv": _read_csv}
    if path.suffix.lower() not in readers:
        raise ValueError("expected a name that ends in .npy or .csv")
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"the file is over {_MAX_BYTES >> 20} MB; use a smaller matrix")
    return readers[path.suffix.lower()](path)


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


def _read_csv(path: Path) -> Array:
    try:
        text = _NOTE.sub("", path.read_text(encoding="utf-8-sig"))
        delimiter = next((mark for mark in ";\t" if mark in text), ",")
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        lines = {line: cells for line, cells in enumerate(map(_trimmed, reader), 1) if cells}
    except (UnicodeDecodeError, csv.Error) as error:
        raise ValueError(f"save it as CSV in UTF-8 ({error})") from None
    if not lines:
        raise ValueError("the file is empty; write a line of numbers for each source")
    # Spreadsheets separate by semicolons where the comma is the decimal mark.
    decimal = "," if delimiter == ";" and "." not in text else "."
    rows = [
        [_number(cell, decimal, line, column) for column, cell in enumerate(cells, 1)]
        for line, cells in lines.items()
    ]
    first, header = next(iter(lines.items()))
    for line, cells in lines.items():
        if len(cells) != len(header):
            raise ValueError(
                f"line {line} has {len(cells)} numbers and line {first} has {len(header)}; "
                "give every line one for each target"
            )
    if len(rows) > 1 and len(header) > 2 and header == [str(n) for n in range(len(header))]:
        raise ValueError(
            f"line {first} counts 0, 1, 2, as the header that pandas writes does; "
            "delete it, or write its 0 as 0.0 if these are weights"
        )
    return np.array(rows)


def _trimmed(cells: list[str]) -> list[str]:
    """Less the empty cells that spreadsheets leave at the end of a line."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str, decimal: str, line: int, column: int) -> float:
    try:
        value = float(cell.replace(decimal, ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(
            f"line {line}, column {column}: expected a number such as -1.5, got {cell!r:.40}; "
            "write only the weights, separated by commas, with no titles, labels or gaps"
        )
    return value
