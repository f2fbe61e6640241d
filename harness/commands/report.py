"""`harness report`, and the end of `harness run`."""

import os
import shlex
from pathlib import Path

from rich.console import Console

from harness.analysis.wording import listing
from harness.reporting import Report, draft_report, method_looks, print_report, write_report
from harness.store.index import Index
from harness.store.layout import Kind
from harness.store.links import link, ui_address
from harness.store.location import Location
from harness.store.plans import latest_plan, read_plan
from harness.store.reading import read_results
from harness.store.results import Results
from harness.store.tracking import open_store
from harness.suite.loading import SuiteSource

from .comparing import Comparison
from .output import make_console, output_folder

_MOST_PROBLEMS = 5


def report(
    suite: SuiteSource,
    *,
    profile: str | None = None,
    tracking_uri: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    figures: bool = True,
    quiet: bool = False,
) -> Report:
    """Write a suite's outputs again from its latest plan. It runs nothing."""
    console, problems = make_console(quiet), list[str]()
    with open_store(Location.find(tracking_uri), create=False) as store:
        index = Index(store)
        plan = read_plan(index, command := latest_plan(index, suite, profile))
        results = read_results(index, plan, command, problems)
        for problem in problems[:_MOST_PROBLEMS]:
            console.print(f"warning: {problem}; `harness run` makes that run again", style="yellow")
        return present(index, results, output_folder(out, plan.title), console, figures)


def present(
    index: Index, results: Results, folder: Path, console: Console, figures: bool = True
) -> Report:
    """Write the report, bring MLflow's comparisons up to date, and print both."""
    store = index.store
    draft = draft_report(results, figures, store.location.folder / "drawn")
    with store.locks.store:
        written = write_report(draft, folder)
        with store.backend.batch():
            comparisons = _compare(index, results, written)
    if not console.quiet:
        print_report(written, console)
    console.print(f"\nReport: {folder / 'report.html'}")
    location = store.location
    where = "" if location.is_default else f" --tracking-uri {shlex.quote(str(location))}"
    server = ui_address(store)
    console.print("Compare the curves in MLflow:" + ("" if server else f" harness ui{where}"))
    for each in comparisons:
        if server:
            console.print(f"  {each.name}: {link(server, each.id)}")
        if each.set_aside:
            console.print(f"  The last comparison of {each.name} is kept as {each.set_aside}.")
    if wider := listing(each.name for each in comparisons if each.holds_more):
        console.print(f"  It keeps more methods or seeds of {wider} than this command has.")
    for run in [run for each in written.samples for run in each.featured()][:1]:
        console.print(f"Look at a champion from runs.csv: harness show {run.run_id[:8]}{where}")
    return written


def _compare(index: Index, results: Results, written: Report) -> list[Comparison]:
    if index.store.locks.had_company():
        index.refresh_kind(Kind.SUMMARY)
    colours = {label: look.color for label, look in method_looks(results.manifest).items()}
    comparisons = []
    for experiment in results.manifest.experiments:
        paths = *written.files, *written.figures[experiment.name]
        comparisons.append(comparison := Comparison(index, results, experiment))
        comparison.take_in(colours, {p.relative_to(written.folder).as_posix(): p for p in paths})
    return comparisons
