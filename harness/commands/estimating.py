"""`harness run --dry-run`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table

from harness.engine.pool import Pool
from harness.engine.records import Failure, Progress
from harness.store.index import Index
from harness.store.location import Location
from harness.store.tracking import open_store
from harness.suite.draft import Plan
from harness.suite.runs import Run

from .progress import format_duration
from .session import announce, pending

_SAMPLE_SECONDS = 1.5


def estimate(plan: Plan, pool: Pool, location: Location, fresh: bool, console: Console) -> None:
    """List the runs, and time the start of one run of each method. Nothing is stored."""
    with _existing_index(location) as index:
        stored = {run.key for run in plan.runs() if index and not fresh and index.finished(run.key)}
        announce(plan, index, stored, fresh, console)
    to_run = Counter((run.experiment, run.method, run.point) for run in pending(plan, stored))
    samples = {(run.experiment, run.method): run for run in pending(plan, stored)}
    jobs = {
        key: pool.submit("advance", run, None, _SAMPLE_SECONDS, True)
        for key, run in samples.items()
    }
    costs = {key: _run_seconds(samples[key], pool.collect(job)) for key, job in jobs.items()}

    table = Table("experiment", "method", "point", "seeds", "to run", "CPU time", box=None)
    total = 0.0
    for experiment in plan.experiments:
        seeds = f"{experiment.seeds[0]}-{experiment.seeds[-1]}"
        for cell in experiment.cells:
            labels = experiment.name, cell.method.label, cell.point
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


@contextmanager
def _existing_index(location: Location) -> Iterator[Index | None]:
    if location.is_missing:
        yield None
    else:
        with open_store(location) as store:
            yield Index(store)


def _run_seconds(run: Run, sample: Progress | Failure) -> float | None:
    if isinstance(sample, Failure) or sample.failure:
        return None
    return sample.slice_seconds * (1 if sample.answer else run.recipe.budget / sample.evaluations)
