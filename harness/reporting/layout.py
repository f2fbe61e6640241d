"""A table as rows of plain text, which the terminal, the page and LaTeX each set their way."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rich.cells import cell_len

REFERENCE = "reference"
_GAP = 2

Row = dict[Any, Any]
Cells = dict[tuple[str, str], tuple[str, str]]
"""For a row's and a column's name, the text and its mark."""


class Table(NamedTuple):
    """The first column names the rows; the others are figures."""

    name: str
    """For files and LaTeX's label."""
    title: str
    caption: str
    data: pd.DataFrame
    """The figures behind it, in full."""
    header: list[str]
    rows: list[list[str]]
    marks: Mapping[tuple[int, int], str] = {}
    """For a row and a column, a standing or `REFERENCE`."""

    def parts(self, width: int, length: Callable[[str], int] = cell_len) -> Iterator[list[int]]:
        """The columns in groups that fit a line of so many letters, each with the first."""
        widths = [
            max(map(length, [*name.split("\n"), *cells])) + _GAP
            for name, *cells in zip(self.header, *self.rows, strict=True)
        ]
        widths[0] = min(widths[0], 3 * width // 4)
        part = [0]
        for column in range(1, len(widths)):
            if len(part) > 1 and sum(widths[each] for each in [*part, column]) > width + _GAP:
                yield part
                part = [0]
            part.append(column)
        yield part


def records(table: pd.DataFrame, **equal: str) -> list[Row]:
    """The rows whose columns have the given values."""
    return where(table, **equal).to_dict("records") if len(table) else []


def matrix(
    name: str,
    title: str,
    caption: str,
    data: pd.DataFrame,
    cells: Cells,
    order: Sequence[str] = (),
) -> Table:
    """With methods in an `order`, the longer side runs down the page."""
    down, across = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    down, corner = list(order) or down, "method"
    if order and len(across) > max(len(down), 4):
        cells = {(column, row): cell for (row, column), cell in cells.items()}
        down, across, corner = across, down, ""
    grid = [[cells.get((row, column), ("", "")) for column in across] for row in down]
    rows = [[label, *(text for text, _ in row)] for label, row in zip(down, grid, strict=True)]
    marks = {(r, c): mark for r, row in enumerate(grid) for c, (_, mark) in enumerate(row, 1)}
    return Table(name, title, caption, data, [corner, *across], rows, marks)


def where(table: pd.DataFrame, **equal: str) -> pd.DataFrame:
    matches = [table[column].to_numpy(object, na_value=np.nan) == equal[column] for column in equal]
    return table if np.all(matches) else table[np.all(matches, axis=0)]
