"""The report, in a terminal."""

import rich.table
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from harness.analysis.standings import BEST
from harness.analysis.verdicts import CONTRADICTED, INCONCLUSIVE, SUPPORTED
from harness.analysis.wording import budget, listing, one_line, score_name
from harness.suite.plan import Experiment

from .headlines import headline
from .layout import Table, records
from .remarks import diagnostic_results, failures, status, unjudged
from .tables import experiment_tables, places_table, ranking_tables
from .writing import Report

_COLOURS = {SUPPORTED: "bold green", CONTRADICTED: "bold red", INCONCLUSIVE: "bold yellow"}
_INDENT = 2


def print_report(report: Report, console: Console) -> None:
    for experiment in report.manifest.experiments:
        _print_experiment(report, experiment, console)
    for table in filter(None, [*ranking_tables(report).values(), places_table(report)]):
        console.line()
        _say(console, (table.title.rstrip("."), "bold"))
        _print_table(table, console)
        _say(console, (table.caption, "dim"), indent=_INDENT)
    if report.failed:
        console.line()
        _say(console, ("Failed runs", "bold red"))
    for runs, cause in failures(report):
        _say(console, (runs, ""), indent=2)
        _say(console, (cause, "red"), indent=4)
    console.line()
    partial = "bold yellow" if report.failed or report.pending else ""
    _say(console, (f"{status(report)} ", partial), (unjudged(report), "yellow"))
    for omission in report.manifest.omissions():
        console.print(Text(omission, "yellow"), soft_wrap=True)
    if report.kept_in:
        _say(console, (f"This report leaves out {report.left_out[report.kept_in]}.", "yellow"))
        where = f"The last one is kept as {report.kept_in / 'report.html'}"
        console.print(Text(where, "yellow"), soft_wrap=True)


def _print_experiment(report: Report, experiment: Experiment, console: Console) -> None:
    console.line()
    about = f": {score_name(experiment)}; {budget(experiment)}"
    _say(console, (experiment.name, "bold"), (about, "dim"))
    _say(console, (headline(report, experiment), ""), indent=_INDENT)
    if experiment.note:
        _say(console, (experiment.note, "yellow"), indent=_INDENT)
    for index, table in enumerate(experiment_tables(report, experiment)):
        if index or len(experiment.points) > 1:
            console.line(bool(index))
            _say(console, (table.caption, "dim"), indent=_INDENT)
        _print_table(table, console)

    judged = records(report.claims, experiment=experiment.name, obstacle="")
    for claim in (each for each in judged if each["declared"]):
        verdict = claim["verdict"]
        _say(console, (verdict, _COLOURS[verdict]), (f": {claim['claim']}", ""), indent=2)
        _say(console, (claim["evidence"], "dim"), indent=4)
        if claim["unbiased_verdict"] not in ("", verdict):
            tested = f"As tested: {claim['unbiased_verdict']}. {claim['unbiased_evidence']}"
            _say(console, (tested, "yellow"), indent=4)
    rivals: dict[tuple[str, str], list[str]] = {}
    for claim in (each for each in judged if not each["declared"]):
        rivals.setdefault((claim["method"], claim["verdict"]), []).append(claim["than"])
    for (method, verdict), others in rivals.items():
        text = f": {method} is better than {listing(others, len(others))} (not declared in advance)"
        _say(console, (verdict, _COLOURS[verdict]), (text, ""), indent=2)
    for subject, result in diagnostic_results(report, experiment):
        if result != INCONCLUSIVE:
            _say(console, (f"{subject}: ", ""), (result, "bold"), indent=2)


def _say(console: Console, *parts: tuple[str, str], indent: int = 0) -> None:
    """Print styled pieces of text, none of which is read as markup."""
    text = Text.assemble(*((one_line(words), style) for words, style in parts))
    for line in text.wrap(console, max(console.width - indent, 1)):
        line.rstrip()
        console.print(Text(" " * indent) + line)


def _print_table(table: Table, console: Console) -> None:
    for part, columns in enumerate(table.parts(console.width - _INDENT)):
        grid = rich.table.Table(box=None, pad_edge=False, header_style="underline")
        for column in columns:
            name = Text(one_line(table.header[column]))
            grid.add_column(name, justify="right" if column else "left", overflow="fold")
        for index, row in enumerate(table.rows):
            styles = ("bold" if table.marks.get((index, each)) == BEST else "" for each in columns)
            grid.add_row(*map(Text, (one_line(row[each]) for each in columns), styles))
        console.line(bool(part))
        console.print(Padding(grid, (0, 0, 0, _INDENT), expand=False))
