"""Carries out a plan against the store."""

import os
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from harness.analysis import featured_runs
from harness.engine import worker
from harness.engine.pool import Pool
from harness.engine.records import Failure
from harness.engine.scheduling import Scheduler
from harness.engine.snapshot import Snapshot
from harness.reporting import Report
from harness.store.experiments import mark_unfinished
from harness.store.index import Index
from harness.store.journal import Journal
from harness.store.layout import Tag
from harness.store.links import link, ui_address
from harness.store.location import Location
from harness.store.outcomes import read_champion
from harness.store.pictures import read_pictures, save_pictures
from harness.store.plans import name_for, source_of
from harness.store.published import Offer, Published
from harness.store.reading import read_results
from harness.store.results import Results
from harness.store.reuse import Reuse
from harness.store.tracking import Store, open_store
from harness.suite.plan import Plan
from harness.suite.runs import Run

from .output import output_folder
from .progress import Display, Forecast
from .report import present
from .vouching import Vouching


def execute(
    plan: Plan,
    suite: Path,
    published: Published,
    pool: Pool,
    snapshot: Snapshot,
    location: Location,
    out: str | os.PathLike[str] | None,
    fresh: bool,
    figures: bool,
    console: Console,
) -> Report:
    with open_store(location) as store:
        index = Index(store)
        plan = plan.model_copy(update={"suite": name_for(index, suite, plan.suite)})
        source = source_of(suite, location)
        reuse = Reuse(index, snapshot, fresh, published.digests)
        offers = {} if fresh else Vouching(published, pool, snapshot, console).offers(plan, reuse)
        results = make_runs(plan, source, reuse, offers, pool, snapshot, console, will_present=True)
        if figures:
            results = _with_champions_drawn(index, results, pool, snapshot, console)
        return present(index, results, output_folder(out, plan.title), console, figures)


def make_runs(
    plan: Plan,
    source: str,
    reuse: Reuse,
    offers: Mapping[str, Offer],
    pool: Pool,
    snapshot: Snapshot,
    console: Console,
    will_present: bool = False,
) -> Results:
    index = reuse.index
    with Journal(reuse, plan, source, offers) as journal:
        stored = {key: entry.tags.get(Tag.PUBLISHED, "") for key, entry in journal.reused.items()}
        if runs := announce(plan, stored, reuse, console):
            if will_present:
                _open_live_views(index.store, plan, runs, journal.command.run_id, console)
            with Display(console, Forecast(runs)) as display:
                Scheduler(pool, snapshot, journal, display).run(iter(runs))
    return read_results(index, plan, journal.command, [])


def announce(
    plan: Plan, stored: Mapping[str, str], reuse: Reuse | None, console: Console
) -> list[Run]:
    """Say what will run, and why anything runs again. Returns each run to make, once.

    `stored` has the keys of those that need not run, each with its publisher if it has one.
    """
    console.print(f"{plan.title}  {plan.description}".strip(), style="bold")
    for each in plan.experiments:
        budget = f"{each.population} × {each.generations} × {len(each.seeds)}"
        console.print(
            f"  {each.name}: {len(each.cells) * len(each.seeds)} runs; "
            f"population × generations × seeds = {budget}. {each.note}".rstrip()
        )
    for note in plan.notes:
        console.print(note, style="yellow")
    pending: dict[str, Run] = {}
    for run in plan.runs():
        if run.key not in stored:
            pending.setdefault(run.key, run)
    reasons = Counter(filter(None, map(reuse.why_again, pending.values()) if reuse else ()))
    for reason, count in reasons.items():
        console.print(f"{count} stored runs are out of date: {reason}", style="yellow")
    published = Counter(filter(None, stored.values()))
    sources = [f"{times} published ({maker})" for maker, times in published.items()]
    sources.append(f"{len(stored) - published.total()} reused from the store")
    console.print(f"{', '.join(sources)}, {len(pending)} to run")
    return list(pending.values())


def _open_live_views(
    store: Store, plan: Plan, runs: list[Run], command: str, console: Console
) -> None:
    pending, server = {run.experiment for run in runs}, ui_address(store)
    for experiment in (each for each in plan.experiments if each.name in pending):
        experiment_id = mark_unfinished(store, plan.title, experiment, command)
        if server:
            console.print(f"  Watch {experiment.name}: {link(server, experiment_id)}")


def _with_champions_drawn(
    index: Index, results: Results, pool: Pool, snapshot: Snapshot, console: Console
) -> Results:
    """The workers draw until their pictures are asked for, while this process draws the figures.

    Pictures are stored with their runs, so that a later report needs no plugin.
    """
    wanted = {run_id for run_id in featured_runs(results) if read_pictures(index, run_id) is None}
    jobs: dict[str, tuple[Run, Future[dict[str, bytes] | Failure]]] = {}
    for run in results.manifest.runs() if wanted else ():
        for run_id in wanted & {entry.run_id for entry in index.with_key(run.key)} - jobs.keys():
            champion = read_champion(index, run_id)
            jobs[run_id] = run, pool.submit(worker.draw, snapshot.job(run), champion)

    def await_pictures(run_id: str) -> list[Path]:
        if run_id in jobs:
            run, job = jobs.pop(run_id)
            if isinstance(pictures := pool.collect(job), Failure):
                console.print(f"warning: cannot draw {run.name}: {pictures.cause}", style="yellow")
            else:
                save_pictures(index, run_id, pictures)
        return results.read_pictures(run_id)

    return replace(results, read_pictures=await_pictures)
