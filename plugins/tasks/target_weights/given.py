"""A target that the user gives."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, StrictFloat, ValidatorFunctionWrapHandler, WrapValidator

import harness
from harness import Array

from .files import MAX_WEIGHTS, read_matrix
from .matching import Matching
from .table import Layout

# Far beyond any weight or coordinate, and its square still fits float32.
_LARGEST = 1e12


def _explained(expected: str) -> WrapValidator:
    """One message for a union, in place of one for each of its members."""

    def validate(given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(given.tolist() if isinstance(given, np.ndarray) else given)
        except ValueError:
            raise ValueError(f"expected {expected}, got {given!r:.80}") from None

    return WrapValidator(validate)


Row = tuple[StrictFloat, ...]
Matrix = Annotated[
    tuple[Row, ...] | Path,
    _explained("rows of finite numbers, as in [[1, 0], [0, 1]], or the path of a file"),
]
Nodes = Annotated[
    tuple[Row, ...] | Row | None,
    _explained("finite coordinates for each node, as in [[-1, 0], [1, 0]] or [-1, 1]"),
]


def _checked(key: str, rows: Any) -> Array:
    try:
        values = np.array(rows, np.float64, order="C")
    except ValueError:
        raise harness.BadInput(f"{key}: its rows differ in length; make them equal") from None
    if not 0 < values.size <= MAX_WEIGHTS:
        raise harness.BadInput(f"{key}: expected 1 to {MAX_WEIGHTS:,} numbers, got {values.size:,}")
    unfit = np.argwhere(~(np.abs(values) <= _LARGEST))
    if len(unfit):
        raise harness.BadInput(
            f"{key}: expected numbers within ±{_LARGEST:g}, got {values[tuple(unfit[0])]} "
            f"in row {unfit[0][0] + 1}"
        )
    return values


def _nodes(key: str, given: Nodes, count: int, each: str) -> Array:
    if given is None:
        return harness.grid(count)
    if len(given) != count:
        raise harness.BadInput(
            f"{key}: expected {count} nodes, one for each {each} of the matrix, got {len(given)}"
        )
    return _checked(key, given)


class GivenMatrix(Matching):
    """Match a weight matrix of your own.

    If it has values beyond ±3, the substrate's range of weights grows to hold them.
    """

    class Params(harness.Params):
        matrix: Matrix = Field(
            description="A row for each source and a column for each target: a list of rows, "
            "or the path of a .npy, .csv, .tsv, .txt or .dat file."
        )
        header: bool | None = Field(
            None, description="Whether a text file's first line holds labels, if that is unclear."
        )
        index: bool | None = Field(
            None, description="Whether a text file's first column holds labels, if that is unclear."
        )
        decimal: Literal[".", ","] | None = Field(
            None, description="A text file's decimal mark, if that is unclear."
        )
        sources: Nodes = Field(
            None, description="Coordinates for each row; by default a line from -1 to 1."
        )
        targets: Nodes = Field(
            None, description="Coordinates for each column; by default a line from -1 to 1."
        )

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        layout = Layout(params.header, params.index, params.decimal)
        is_text = isinstance(params.matrix, Path) and params.matrix.suffix.lower() != ".npy"
        if layout != Layout() and not is_text:
            raise harness.BadInput("header, index and decimal describe a text file; remove them")
        if isinstance(params.matrix, Path):
            key = f"matrix: {params.matrix}"
            try:
                rows, left_out = read_matrix(params.matrix, layout)
            except (OSError, ValueError) as error:
                raise harness.BadInput(f"{key}: {error}") from None
            matrix = _checked(key, rows)
            self.remark = "read {} sources × {} targets from {}".format(
                *matrix.shape, params.matrix.name
            )
            if left_out:
                self.remark += f", taking {' and '.join(left_out)} as labels"
        else:
            matrix = _checked("matrix", params.matrix)
        self.aim_at(
            matrix,
            _nodes("sources", params.sources, matrix.shape[0], "row"),
            _nodes("targets", params.targets, matrix.shape[1], "column"),
        )
