"""`harness report`, and the end of `harness run`."""

import os
import shlex
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from rich.console import Console

from harness.analysis import featured_runs, mean_curves
from harness.api.arrays import Array
from harness.reporting import Report, method_looks, print_report, write_report
from harness.store.curves import logged_generations
from harness.store.index import Index
from harness.store.location import Location
from harness.store.plans import latest_plan, read_plan
from harness.store.reading import read_results
from harness.store.results import Results
from harness.store.summaries import Summary, replace_summaries
from harness.store.tracking import open_store
from harness.suite.loading import SuiteSource
from harness.suite.plan import Experiment

from .output import make_console, output_folder

_MOST_PROBLEMS = 5


def report(
    suite: SuiteSource,
    *,
    profile: str | None = None,
    tracking_uri: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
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
        return publish(index, results, output_folder(out, plan.title), console)


def publish(index: Index, results: Results, folder: Path, console: Console) -> Report:
    """Write the report, log it with the summaries, and print it."""
    store, manifest = index.store, results.manifest
    with store.locks.store:
        written = write_report(results, folder)
        for experiment in manifest.experiments:
            summaries = list(_summaries(results, written, experiment))
            replace_summaries(index, manifest.title, experiment, summaries)
    print_report(written, console)
    console.print(f"\nReport: {folder / 'report.html'}")
    location = store.location
    where = "" if location.is_default else f" --tracking-uri {shlex.quote(str(location))}"
    console.print(f"Compare the curves in MLflow: harness ui{where}")
    for run_id in featured_runs(results)[:1]:
        console.print(f"Look at a champion from runs.csv: harness show {run_id[:8]}{where}")
    return written


def _summaries(results: Results, written: Report, experiment: Experiment) -> Iterator[Summary]:
    runs = results.runs
    runs = runs[(runs["experiment"] == experiment.name) & (runs["status"] == "finished")]
    cells = dict(iter(runs[["method", "point", "seed", "run_id"]].groupby(["method", "point"])))
    rows = written.summary[written.summary["experiment"] == experiment.name]
    rows_by_cell = {(row["method"], row["point"]): row for row in rows.to_dict("records")}
    files = {
        path.relative_to(written.folder).as_posix(): path
        for path in (*written.files, *written.figures[experiment.name])
    }
    looks, has_files = method_looks(results.manifest), set()
    for point, method in product(experiment.points, experiment.methods):
        if (labels := (method.label, point.label)) not in cells:
            continue
        cell, row = cells[labels], rows_by_cell[labels]
        run_ids = dict(zip(cell["seed"].tolist(), cell["run_id"].tolist(), strict=True))
        statistics = {"score": row["mean"], "score_low": row["low"], "score_high": row["high"]}
        statistics |= {name: row[name] for name in ("seeds", "missing", "cpu_seconds")}
        curves = partial(_curves, results, experiment, list(run_ids.values()))
        # A copy of the report for each point of a long sweep would take hundreds of megabytes.
        own_files = {} if method.label in has_files else files
        has_files.add(method.label)
        colour = looks[method.label].color
        yield Summary(method, point, colour, run_ids, statistics, curves, own_files)


def _curves(results: Results, experiment: Experiment, run_ids: list[str]) -> dict[str, Array]:
    steps = np.array(logged_generations(experiment.generations, experiment.log_every))
    bands = mean_curves(results, run_ids, steps)
    curves = {name: band.mean for name, band in bands.items()}
    for name in (f"{kind}/{experiment.score.name}" for kind in ("train", "test")):
        if name in bands:
            curves |= {f"{name}/low": bands[name].low, f"{name}/high": bands[name].high}
    return curves
