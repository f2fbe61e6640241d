"""The report's tables, in LaTeX that any engine compiles with booktabs alone."""

import unicodedata
from collections.abc import Iterable

from harness.analysis.standings import BEST, CLOSE
from harness.analysis.wording import one_line

from .layout import REFERENCE, Table

_PREAMBLE = r"""% Needs \usepackage{booktabs}.
% pdfLaTeX prints the code of a letter that it lacks; define \harnessletter first to change that.
\providecommand{\harnessletter}[2]{\ifdefined\Umathchar#1\else{[}U+#2{]}\fi}"""
_LINE = 74  # letters across a page, in small type
_MARKS = {BEST: "textbf", CLOSE: "underline", REFERENCE: "textit"}

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SYMBOLS = (
    "pm times leq geq neq approx sim infty leftarrow rightarrow uparrow downarrow leftrightarrow "
    "cdot div in partial nabla surd sum mu"
)
_MATH = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True))
_MATH |= dict(zip("±×≤≥≠≈∼∞←→↑↓↔·÷∈∂∇√∑µ", _SYMBOLS.split(), strict=True))  # noqa: RUF001
_ESCAPES = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a row's end, a bracket or a star would be read as an argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {character: f"$\\{name}$" for character, name in _MATH.items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--", "−": "$-$"}
)
# What LaTeX's default font encoding can set: these, and Latin letters under these accents.
_NATIVE = "ßæÆœŒøØłŁ¡¿§°²³…—‘’“”"  # noqa: RUF001
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENT_COMMANDS = dict(zip(_ACCENTS, "`'^~=u.\"rHvc", strict=True))


def to_latex(tables: Iterable[Table], remark: str = "") -> bytes:
    parts = [_PREAMBLE, f"% {one_line(remark)}".strip(), *map(_table, tables)]
    return ("\n".join(parts) + "\n").encode("utf-8", "backslashreplace")


def _table(table: Table) -> str:
    """A wide table is set in parts, each a float of its own, so that none outgrows a page."""
    label, floats = f"tab:{table.name}", []
    heading = rf"\caption{{{_escape(f'{table.title} {table.caption}')}}}\label{{{label}}}"
    for columns in table.parts(_LINE, _printed_length):
        header = " & ".join(_stack(table.header[column]) for column in columns)
        rows = (
            " & ".join(_cell(table, row, column) for column in columns) + r" \\"
            for row in range(len(table.rows))
        )
        lines = [
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"{heading}\smallskip",
            rf"\begin{{tabular}}{{l{'r' * len(columns[1:])}}}",
        ]
        lines += [
            r"\toprule",
            rf"{header} \\",
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        floats += ["", r"\begin{table}", *(f"  {line}" for line in lines), r"\end{table}"]
        heading = rf"\tablename~\ref{{{label}}}, continued\par"
    return "\n".join(floats)


def _printed_length(text: str) -> int:
    return len(text) + len("[U+0000]") * _escape(text).count(r"\harnessletter")


def _stack(heading: str) -> str:
    lines = r"\\".join(map(_escape, heading.split("\n")))
    return rf"\shortstack[r]{{{lines}}}" if "\n" in heading else lines


def _cell(table: Table, row: int, column: int) -> str:
    text, command = _escape(table.rows[row][column]), _MARKS.get(table.marks.get((row, column), ""))
    return rf"\{command}{{{text}}}" if command else text


def _escape(text: str) -> str:
    return "".join(map(_letter, unicodedata.normalize("NFC", one_line(text))))


def _letter(letter: str) -> str:
    if letter in _ESCAPES or letter.isascii() or letter in _NATIVE:
        return _ESCAPES.get(letter, letter)
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENT_COMMANDS[accents[0]]}{{{base}}}"
    return rf"\harnessletter{{{letter}}}{{{ord(letter):04X}}}"
