"""`harness run --dry-run`."""

from collections import Counter

from rich.console import Console
from rich.table import Table

from harness.engine import worker
from harness.engine.pool import Pool
from harness.engine.records import Failure, Progress
from harness.engine.snapshot import Snapshot
from harness.store.index import Index
from harness.store.location import Location
from harness.store.reuse import Reuse
from harness.store.tracking import NoStore, open_store
from harness.suite.plan import Plan
from harness.suite.runs import Run

from .executing import announce
from .progress import format_duration

_SAMPLE_SECONDS = 1.5


def estimate(
    plan: Plan, pool: Pool, snapshot: Snapshot, location: Location, fresh: bool, console: Console
) -> None:
    """List the runs, and time the start of one run of each method. Nothing is stored."""
    try:
        with open_store(location, create=False) as store:
            reuse = Reuse(Index(store), snapshot, fresh)
            stored = {run.key for run in plan.runs() if reuse.stored(run)}
            pending = announce(plan, stored, reuse, console)
    except NoStore:
        pending = announce(plan, (), None, console)
    to_run = Counter((run.experiment, run.method, run.point) for run in pending)
    samples = {(run.experiment, run.method): run for run in pending}
    jobs = {
        key: pool.submit(worker.advance, snapshot.job(run), None, _SAMPLE_SECONDS, True)
        for key, run in samples.items()
    }
    costs = {key: _run_seconds(samples[key], pool.collect(job)) for key, job in jobs.items()}

    table = Table("experiment", "method", "point", "seeds", "to run", "CPU time", box=None)
    total = 0.0
    for experiment in plan.experiments:
        seeds = f"{experiment.seeds[0]}-{experiment.seeds[-1]}"
        for cell in experiment.cells:
            labels = experiment.name, cell.method, cell.point
            cost = costs.get(labels[:2], 0.0)
            seconds = to_run[labels] * (cost or 0)
            total += seconds
            shown = "fails" if cost is None else format_duration(seconds)
            table.add_row(*labels, seeds, str(to_run[labels]), shown)
    console.print(table, soft_wrap=False)
    workers = pool.size()
    wall = max([total / workers, *filter(None, costs.values())])
    console.print(
        f"Estimated time: {format_duration(wall)} on {workers} workers. That is from the first "
        "generations, so runs whose networks grow or last longer will take more."
    )


def _run_seconds(run: Run, sample: Progress | Failure) -> float | None:
    if isinstance(sample, Failure) or sample.failure:
        return None
    return sample.slice_seconds * (1 if sample.champion else run.recipe.budget / sample.evaluations)
