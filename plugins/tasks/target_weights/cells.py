"""Splits text into lines of cells, and reads cells as numbers."""

import csv
import math
import re
from typing import NamedTuple

# NumPy's comments and Excel's separator line. The space tells a comment from #DIV/0!.
_NOTE = re.compile(r"#( .*)?|sep=.")
_DELIMITERS = {";": r";", "\t": r"[^,]\t", " ": r'[\d"] +[-+−.\d"]'}
# What programs write where a number is missing.
_MISSING = re.compile(r"<?n/?a>?|[-+]?(nan|inf|infinity)|null|none|#[a-z/0]+[!?]?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[.,]?(e[-+−]?\d+)?", re.IGNORECASE)
_THOUSANDS = r"[-+−]?[1-9]\d{0,2}(%s\d{3})+(%s\d*)?"
_GROUPED = {".": re.compile(_THOUSANDS % (",", r"\.")), ",": re.compile(_THOUSANDS % (r"\.", ","))}
_NUMBER_WITH_COMMA = re.compile(r"[-+−]?\d+(,\d+([eE][-+]?\d+)?)?")


class Line(NamedTuple):
    number: int
    text: str
    cells: list[str]


def split_lines(text: str, decimal: str | None) -> tuple[list[Line], str]:
    """The lines from the first to the last that has a cell, and the delimiter."""
    numbered = [(n, line.strip(" ")) for n, line in enumerate(text.splitlines(), 1)]
    numbered = [(n, line) for n, line in numbered if line and not _NOTE.fullmatch(line)]
    # The last line is the one least likely to be a title.
    last = next((line for _, line in reversed(numbered) if re.search(r"\d", line)), "")
    delimiter = next((mark for mark, sign in _DELIMITERS.items() if re.search(sign, last)), ",")
    if delimiter == "," == decimal and _NUMBER_WITH_COMMA.fullmatch(last):
        delimiter = ";"
    lines = [Line(n, line, _cells(line, delimiter)) for n, line in numbered]
    filled = [place for place, line in enumerate(lines) if line.cells]
    if not filled:
        raise ValueError("the file is empty; write a line of numbers for each source")
    return lines[filled[0] : filled[-1] + 1], delimiter


def _cells(line: str, delimiter: str) -> list[str]:
    """Less the empty cells that spreadsheets leave at the end of a line."""
    try:
        (cells,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    except csv.Error as error:
        raise ValueError(f"save it as CSV in UTF-8 ({error})") from None
    if any("\0" in cell for cell in cells[:2]):
        raise ValueError("save it as CSV in UTF-8 (it holds a zero byte)")
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_name(cell: str) -> bool:
    """Words, as opposed to a number, a mistyped number or the mark of a missing one."""
    return bool(re.match(r"\W*[^\W\d_]", cell)) and not _MISSING.fullmatch(cell)


def could_be_one_column(lines: list[Line]) -> bool:
    """Whether every comma could be a decimal mark, rather than come between two columns."""
    texts = [line.text for line in lines]
    return all(map(_NUMBER_WITH_COMMA.fullmatch, texts)) and any("," in text for text in texts)


def find_decimal(lines: list[Line], delimiter: str) -> str:
    with_comma = [(line, cell) for line in lines for cell in line.cells if "," in cell]
    with_comma = [(line, cell) for line, cell in with_comma if is_number(cell)]
    if not with_comma:
        return "."
    line, cell = with_comma[0]
    has_points = any("." in cell and is_number(cell) for line in lines for cell in line.cells)
    # Spreadsheets separate by semicolons where the comma is the decimal mark.
    could_group = delimiter != ";" and all(_GROUPED["."].fullmatch(c) for _, c in with_comma)
    if has_points or could_group:
        raise ValueError(
            f"line {line.number}: the comma in {cell!r:.40} may mark decimals or thousands; "
            'set decimal = "," or decimal = "." beside matrix, and use that mark throughout'
        )
    return ","


def read_numbers(line: Line, first: int, decimal: str) -> list[float]:
    """The line's cells from the `first` on."""
    cells = line.cells[first:]
    if decimal == "." and "_" not in line.text:
        # Nearly every line is plain, and this is several times as fast.
        try:
            if math.isfinite(sum(numbers := list(map(float, cells)))):
                return numbers
        except ValueError:
            pass
    numbers = [_value(cell, decimal) for cell in cells]
    for column, (cell, number) in enumerate(zip(cells, numbers, strict=True), first + 1):
        if not math.isfinite(number):
            raise ValueError(
                f"line {line.number}, column {column}: expected a number such as -1{decimal}5, "
                f"got {cell!r:.40}; write a number in every cell, or set header = true or "
                "index = true beside matrix if the first line or column holds labels"
            )
    return numbers


def _value(cell: str, decimal: str) -> float:
    other = "," if decimal == "." else "."
    if _GROUPED[decimal].fullmatch(cell):
        cell = cell.replace(other, "")
    if other in cell or not is_number(cell) or cell.count(decimal) > 1:
        return math.nan
    return float(cell.replace(decimal, ".").replace("−", "-"))
