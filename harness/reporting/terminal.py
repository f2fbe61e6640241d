"""The report, in a terminal."""

from collections.abc import Iterator

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from harness.analysis.study import Study
from harness.analysis.verdicts import CONTRADICTED, INCONCLUSIVE, SUPPORTED
from harness.analysis.wording import budget, one_line, score_name
from harness.suite.plan import Experiment

from .tables import (
    Table,
    diagnostic_results,
    experiment_tables,
    failures,
    ranking_tables,
    records,
    status,
)

_COLOURS = {SUPPORTED: "bold green", CONTRADICTED: "bold red", INCONCLUSIVE: "bold yellow"}
_GAP = 2


def print_report(report: Study, console: Console) -> None:
    for experiment in report.manifest.experiments:
        _print_experiment(report, experiment, console)
    for family, table in ranking_tables(report).items():
        console.line()
        _say(console, (f"Ranking: {family}", "bold"))
        _print_table(table, console)
    if report.failed:
        console.line()
        _say(console, ("Failed runs", "bold red"))
    for runs, cause in failures(report):
        _say(console, (runs, ""), indent=2)
        _say(console, (cause, "red"), indent=4)
    console.line()
    _say(console, (status(report), "bold yellow" if report.failed or report.pending else ""))


def _print_experiment(report: Study, experiment: Experiment, console: Console) -> None:
    console.line()
    _say(console, (experiment.name, "bold"), (f": {score_name(experiment)}", ""))
    _say(console, (budget(experiment), "dim"))
    if experiment.note:
        _say(console, (f"Note: {experiment.note}", "yellow"))
    for table in experiment_tables(report, experiment):
        _print_table(table, console)

    for claim in records(report.claims, experiment=experiment.name):
        console.line()
        verdict = claim["verdict"]
        _say(console, (verdict, _COLOURS[verdict]), (f": {claim['claim']}", ""), indent=2)
        _say(console, (claim["evidence"], "dim"), indent=4)
        unbiased = f"On the unbiased measure: {claim['unbiased_verdict']}."
        if claim["unbiased_verdict"] not in ("", verdict):
            _say(console, (f"{unbiased} {claim['unbiased_evidence']}", "yellow"), indent=4)
        elif claim["unbiased_verdict"] and verdict != INCONCLUSIVE:
            _say(console, (unbiased, "dim"), indent=4)

    diagnostics = diagnostic_results(report, experiment)
    console.line(bool(diagnostics))
    for subject, result in diagnostics:
        _say(console, (f"{subject}: ", ""), (result, "bold"), indent=2)


def _say(console: Console, *parts: tuple[str, str], indent: int = 0) -> None:
    """Print styled pieces of text, none of which is read as markup."""
    text = Text.assemble(*((one_line(words), style) for words, style in parts))
    for line in text.wrap(console, max(console.width - indent, 1)):
        line.rstrip()
        console.print(Text(" " * indent) + line)


def _print_table(table: Table, console: Console) -> None:
    for columns in _fitting_columns(table, console.width - _GAP):
        grid = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
        for column in columns:
            name = Text(one_line(table.header[column]))
            grid.add_column(name, justify="right" if column else "left", overflow="fold")
        for row in table.rows:
            grid.add_row(*(Text(one_line(row[column])) for column in columns))
        console.line()
        console.print(Padding(grid, (0, 0, 0, 1), expand=False))
    _say(console, (table.caption, "dim"), indent=2)


def _fitting_columns(table: Table, width: int) -> Iterator[list[int]]:
    """A wide table is printed in parts, each with the first column."""
    widths = [
        max(map(cell_len, column)) + _GAP for column in zip(table.header, *table.rows, strict=True)
    ]
    widths[0] = min(widths[0], width // 2)
    part = [0]
    for column in range(1, len(widths)):
        if len(part) > 1 and sum(widths[each] for each in [*part, column]) > width + _GAP:
            yield part
            part = [0]
        part.append(column)
    yield part
