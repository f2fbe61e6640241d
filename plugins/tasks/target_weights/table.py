"""Finds the weights in a table of text, among its titles and labels.

Whole numbers can be labels or weights, and a comma can end a cell or mark decimals. Where the file
does not settle such a question, a `ValueError` names the parameter that does.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from harness import Array

from .cells import (
    Line,
    could_be_one_column,
    find_decimal,
    is_name,
    is_number,
    read_numbers,
    split_lines,
)

_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")


@dataclass(frozen=True)
class Layout:
    """What the user has said of a file. `None` leaves a question to the file."""

    header: bool | None = None
    index: bool | None = None
    decimal: str | None = None


def read_table(text: str, layout: Layout) -> tuple[Array, list[str]]:
    """The matrix, and a phrase for each part of the table that was left out."""
    lines, delimiter = split_lines(text, layout.decimal)
    start = next((place for place, line in enumerate(lines) if not _is_heading(line)), len(lines))
    headings, lines = [line for line in lines[:start] if line.cells], lines[start:]
    if not lines:
        raise ValueError(f"line {headings[0].number}: found only words; write lines of numbers")
    _refuse_gaps(lines, text)
    if (
        delimiter == ","
        and not layout.decimal
        and could_be_one_column(lines)
        and not _is_toy(lines)
    ):
        example = next(line for line in lines if "," in line.text)
        raise ValueError(
            f"line {example.number}: {example.text!r:.40} may be one number or two; beside "
            'matrix, set decimal = "," if it is one, or decimal = "." if it is two'
        )

    width = len(lines[-1].cells)
    header = headings[-1] if headings and _spans(headings[-1], width) else None
    if header is None and _settle(layout.header, _has_header(lines), "header", lines[0]):
        header, *lines = lines
        headings.append(header)
    if not lines:
        raise ValueError("there is only a header; write a line of numbers for each source")
    has_index = _settle(layout.index, _has_index(lines, header), "index", lines[0])
    _refuse_summaries(lines[-1], header)

    decimal = layout.decimal or find_decimal(lines, delimiter)
    rows = [np.array(read_numbers(line, has_index, decimal)) for line in lines]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"line {line.number} has {len(row)} numbers and line {lines[0].number} has "
                f"{len(rows[0])}; give every line one for each target"
            )
    if header and len(header.cells) > width:
        raise ValueError(
            f"line {header.number} has {len(header.cells)} labels and line {lines[0].number} has "
            f"{width} cells; fill in the empty columns, or delete their labels"
        )
    left_out = [f"line {line.number}" for line in headings] + ["column 1"] * has_index
    return np.array(rows), left_out


def _is_heading(line: Line) -> bool:
    """A title or a header in words, or an empty line among them."""
    return not line.cells or (any(map(is_name, line.cells)) and not any(map(is_number, line.cells)))


def _spans(heading: Line, width: int) -> bool:
    """Whether it has a label for each column. R writes none above the rows' names."""
    return len(heading.cells) >= max(width - 1, min(width, 2))


def _refuse_gaps(lines: list[Line], text: str) -> None:
    gaps = [line.number for line in lines if not line.cells]
    # In one column an empty line is an empty cell, unless all the lines are spaced alike.
    steps = [(after.number - line.number, line.number + 1) for line, after in pairwise(lines)]
    if all(len(line.cells) == 1 for line in lines) and len({step for step, _ in steps}) > 1:
        gaps += [number for _, number in steps if not text.splitlines()[number - 1].strip()]
    if gaps:
        raise ValueError(f"line {gaps[0]} has only empty cells; fill in its weights or delete it")


def _refuse_summaries(last: Line, header: Line | None) -> None:
    for line, label in [(last, last.cells[0]), *([(header, header.cells[-1])] if header else [])]:
        if label.lower() in _SUMMARIES:
            raise ValueError(
                f"line {line.number}: {label!r} seems to label a summary of the weights; "
                "delete the summary, or rename it if it is a node"
            )


def _is_toy(lines: list[Line]) -> bool:
    """Digits in at most 2 × 2 cells, or cells that count on from line to line: typed by hand."""
    if len(lines) <= 2 and all(len(line.cells) == 2 for line in lines):
        cells = [cell for line in lines for cell in line.cells]
        if all(len(cell.removeprefix("-")) == 1 and cell != "-0" for cell in cells):
            return True
    return _counts(lines[0].cells) and _counts([cell for line in lines for cell in line.cells])


def _counts(cells: list[str]) -> bool:
    return any(all(cell == str(n) for n, cell in enumerate(cells, first)) for first in (0, 1))


def _could_be_labels(cells: list[str], beside: list[str]) -> bool:
    """Whether these could number the nodes, given the cells in the last line or column."""
    if not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
        return False
    if not all(map(is_number, beside)):
        return False  # The fault in that cell is the thing to report.
    stand_out = sum(not cell.lstrip("-").isdecimal() for cell in beside) > len(beside) / 2
    if len(cells) == 1:
        return cells == ["0"] and stand_out
    return _counts(cells) or (len(cells) > 2 and stand_out)


def _has_header(lines: list[Line]) -> bool | None:
    """Whether the first line, which has a number in it, holds labels. `None` if it may."""
    first, last = lines[0], lines[-1]
    corner, *rest = first.cells
    if len(lines) == 1 or _is_toy(lines):
        return False
    if not corner or (is_name(corner) and not is_name(last.cells[0])):
        return all(map(str.isdecimal, rest)) and len(set(rest)) == len(rest)
    if first.text.count('"') == 2 * len(first.cells) and not last.text.endswith('"'):
        return all(map(str.isdecimal, first.cells))
    labels = rest if is_name(corner) else first.cells
    beside = (
        last.cells[-len(labels) :] if len(labels) > 1 else [line.cells[-1] for line in lines[1:]]
    )
    return None if _could_be_labels(labels, beside) else False


def _has_index(lines: list[Line], header: Line | None) -> bool | None:
    """Whether the first column holds labels. `None` if it may."""
    column, width = [line.cells[0] for line in lines], len(lines[-1].cells)
    is_whole = all(map(str.isdecimal, column))
    if width == 1:
        return False
    if all(map(is_name, column)):
        return True
    if header and (not header.cells[0] or len(header.cells) == width - 1):
        return True if is_whole else None
    if is_whole and all(line.text[0] == '"' and line.text.count('"') == 2 for line in lines):
        return True
    beside = [line.cells[-1] for line in lines] if len(lines) > 1 else lines[0].cells[1:]
    return None if _could_be_labels(column, beside) and not _is_toy(lines) else False


def _settle(given: bool | None, found: bool | None, key: str, line: Line) -> bool:
    answer = found if given is None else given
    if answer is None:
        part = f"line {line.number}" if key == "header" else "column 1"
        raise ValueError(
            f"{part} may hold labels, as pandas and R write them, or weights; beside matrix, "
            f"set {key} = true if they are labels, or {key} = false if they are weights"
        )
    return answer
