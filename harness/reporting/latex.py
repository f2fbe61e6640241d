"""The report's tables, in LaTeX."""

from harness.analysis.study import Study
from harness.analysis.wording import budget, one_line, score_name

from .tables import Table, experiment_tables, ranking_tables, status

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a row's end, a bracket or a star would be read as an argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "–": "--",
    }
)


def render_latex(report: Study) -> str:
    parts = [r"% Needs \usepackage{booktabs}.", f"% {status(report)}"]
    for experiment in report.manifest.experiments:
        title = f"{experiment.name}: {score_name(experiment)}; {budget(experiment)}."
        parts += [
            _table(table, f"{title} {table.caption} {experiment.note}")
            for table in experiment_tables(report, experiment)
        ]
    parts += [
        _table(table, f"Ranking: {family}. {table.caption}")
        for family, table in ranking_tables(report).items()
    ]
    return "\n".join(parts) + "\n"


def _table(table: Table, caption: str) -> str:
    header, *rows = (" & ".join(map(_escape, row)) + r" \\" for row in [table.header, *table.rows])
    lines = [
        r"\centering",
        rf"\caption{{{_escape(caption.strip())}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(["", r"\begin{table}", *(f"  {line}" for line in lines), r"\end{table}"])


def _escape(text: str) -> str:
    return one_line(text).translate(_ESCAPES)
