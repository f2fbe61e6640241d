"""Carries out a plan against the store."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console

from harness.analysis import featured_runs
from harness.engine.pool import Pool
from harness.engine.records import Failure
from harness.engine.scheduling import Scheduler
from harness.reporting import Report
from harness.store.index import Index
from harness.store.journal import Journal
from harness.store.location import Location
from harness.store.manifests import save_manifest
from harness.store.pictures import has_pictures, save_pictures
from harness.store.reading import read_champion, read_results
from harness.store.results import Results
from harness.store.tracking import open_store
from harness.suite.draft import Plan
from harness.suite.plan import Plan as Manifest
from harness.suite.runs import Run

from .progress import Display, Forecast
from .report import publish


def execute(
    plan: Plan,
    manifest: Manifest,
    pool: Pool,
    location: Location,
    folder: Path,
    fresh: bool,
    console: Console,
) -> Report:
    with open_store(location) as store:
        index = Index(store)
        with Journal(index, manifest.title, fresh) as journal:
            stored = {run.key for run in plan.runs() if journal.reuse(run)}
            announce(plan, index, stored, fresh, console)
            # Stored now as well, so that an interrupted command can be reported on.
            _name_runs(manifest, index, lambda key: key in stored, journal)
            entry = save_manifest(store, manifest)
            if (forecast := Forecast(pending(plan, stored))).total:
                with Display(console, forecast) as display:
                    Scheduler(pool, journal, display).run(pending(plan, stored))
        _name_runs(manifest, index, lambda key: key not in journal.made, journal)
        save_manifest(store, manifest, entry)
        results = read_results(index, manifest)
        _draw_champions(plan, index, results, pool, console)
        return publish(index, results, folder, console)


def pending(plan: Plan, stored: set[str]) -> Iterator[Run]:
    """Each run to make, once, even if it stands under two labels."""
    seen = set(stored)
    for run in plan.runs():
        if run.key not in seen:
            seen.add(run.key)
            yield run


def announce(
    plan: Plan, index: Index | None, stored: set[str], fresh: bool, console: Console
) -> None:
    """Say what will run, and why anything runs again."""
    console.print(f"{plan.suite.title}  {plan.suite.description}".strip(), style="bold")
    for experiment in plan.experiments:
        table = experiment.table
        budget = f"{table.population} × {table.generations} × {table.seeds}"
        console.print(
            f"  {experiment.name}: {len(experiment.cells) * table.seeds} runs; "
            f"population × generations × seeds = {budget}. {table.note}".rstrip()
        )
    reasons: Counter[str] = Counter()
    explained: dict[int, list[str]] = {}
    count = 0
    for run in pending(plan, stored):
        count += 1
        if index and not fresh and index.predecessors(run):
            if id(run.recipe) not in explained:
                explained[id(run.recipe)] = index.changes(run)
            reasons.update(explained[id(run.recipe)])
    for reason, runs in reasons.items():
        console.print(f"{runs} stored runs are out of date: {reason}", style="yellow")
    console.print(f"{len(stored)} reused from the store, {count} to run")


def _name_runs(
    manifest: Manifest, index: Index, is_reused: Callable[[str], bool], journal: Journal
) -> None:
    for experiment in manifest.experiments:
        for cell in experiment.cells:
            found = [index.finished(key) if is_reused(key) else None for key in cell.keys]
            cell.reused = [entry is not None for entry in found]
            cell.run_ids = [
                entry.run_id if entry else journal.made.get(key)
                for key, entry in zip(cell.keys, found, strict=True)
            ]


def _draw_champions(
    plan: Plan, index: Index, results: Results, pool: Pool, console: Console
) -> None:
    """Pictures are stored with their runs, so that a later report needs no plugin."""
    wanted = {run_id for run_id in featured_runs(results) if not has_pictures(index, run_id)}
    jobs = {}
    for run in plan.runs() if wanted else ():
        entry = index.finished(run.key)
        if entry and entry.run_id in wanted and entry.run_id not in jobs:
            champion = read_champion(index, entry.run_id)
            jobs[entry.run_id] = run, pool.submit("draw", run, champion.weights, champion.genome)
    for run_id, (run, job) in jobs.items():
        pictures = pool.collect(job)
        if isinstance(pictures, Failure):
            console.print(f"warning: cannot draw {run.name}: {pictures.cause}", style="yellow")
        else:
            save_pictures(index, run_id, pictures)
