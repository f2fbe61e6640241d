"""`harness run --dry-run`."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from statistics import fmean

from rich.console import Console
from rich.table import Table

from harness.engine.pool import Pool
from harness.engine.snapshot import Snapshot
from harness.store.index import Index
from harness.store.layout import Tag
from harness.store.location import Location
from harness.store.outcomes import read_outcome
from harness.store.published import Published
from harness.store.reuse import Reuse
from harness.store.tracking import NoStore, open_store
from harness.suite.plan import Plan
from harness.suite.runs import Run

from .costs import Cost, Sampler
from .executing import announce
from .progress import format_duration
from .vouching import Vouching

# All are seconds. Sampling takes what planning has left of the first, within the next two.
_DRY_RUN, _LEAST_SAMPLING, _MOST_SAMPLING = 8.0, 2.0, 5.0
_MOST_PLANNING = 6.0
"""More than this was probably compiling, which the command will not repeat."""
_REPORT, _RECORDING_A_RUN = 1.5, 0.01
_DRAWING_AN_EXPERIMENT, _DRAWING_A_METHOD = 1.5, 0.8
"""A method's share is mostly its champions' pictures, which the workers draw."""

Labels = tuple[str, str, str]


def estimate(
    plan: Plan,
    published: Published,
    pool: Pool,
    snapshot: Snapshot,
    location: Location,
    fresh: bool,
    console: Console,
    started: float,
) -> None:
    """List the runs, and estimate the time of the command that began at `started`."""
    measured: dict[Labels, list[float]] = defaultdict(list)
    stored: dict[str, str] = {}
    with ExitStack() as held:
        reuse = None
        with suppress(NoStore):
            store = held.enter_context(open_store(location, create=False))
            reuse = Reuse(Index(store), snapshot, fresh, published.digests)
        for run in plan.runs():
            if reuse and (entry := reuse.stored(run)):
                stored[run.key] = entry.tags.get(Tag.PUBLISHED, "")
                if not stored[run.key]:
                    measured[_labels(run)].append(read_outcome(reuse.index, entry)["seconds"])
        vouching = Vouching(published, pool, snapshot, console)
        offers = {} if fresh else vouching.offers(plan, reuse, is_dry_run=True)
        stored |= {key: str(offer.run.maker) for key, offer in offers.items()}
        pending = announce(plan, stored, reuse, console)
        checkpoints = ((run.key, reuse.checkpoint(run)) for run in pending if reuse)
        done = {key: each.evaluations for key, each in checkpoints if each}
    sizes = {(e.name, c.method, c.point): c.connections for e in plan.experiments for c in e.cells}
    costs: dict[Labels, Cost] = {}
    methods: dict[tuple[str, str], list[Cost]] = defaultdict(list)
    for run in pending:
        if (labels := _labels(run)) not in costs:
            known = fmean(measured[labels]) if measured[labels] else None
            costs[labels] = Cost(run, sizes[labels], known)
            methods[labels[:2]].append(costs[labels])
        costs[labels].count += 1 - done.get(run.key, 0) / run.recipe.budget
    planning = time.monotonic() - started
    sampling = min(max(_DRY_RUN - planning, _LEAST_SAMPLING), _MOST_SAMPLING)
    Sampler(pool, snapshot, sampling).measure(list(methods.values()))

    if pending:
        console.print(_table(plan, pending, costs), soft_wrap=False)
    fixed = min(planning, _MOST_PLANNING) + _REPORT + _RECORDING_A_RUN * len(offers)
    changed = {run.experiment for run in pending}  # the others' figures are kept
    fixed += _DRAWING_AN_EXPERIMENT * len(changed)
    fixed += _DRAWING_A_METHOD * len(methods) / pool.size()
    wall = fixed + _running(costs.values(), len(pending), pool)
    workers, work = pool.size(), sum(cost.total for cost in costs.values())
    console.print(
        f"Estimated time: {format_duration(wall)} on {workers} worker{'s' * (workers > 1)}, "
        f"for {format_duration(work)} of work at this machine's speed."
    )
    if not all(cost.is_settled for cost in costs.values()):
        console.print("That is from the first moments of runs. Running one seed makes it surer.")


def _labels(run: Run) -> Labels:
    return run.experiment, run.method, run.point


def _running(costs: Iterable[Cost], runs: int, pool: Pool) -> float:
    """The wall time of whichever holds the command up: workers, cores, the store or one run."""
    from loky import cpu_count

    work = computing = longest = 0.0
    for cost in costs:
        work, longest = work + cost.total, max(longest, min(cost.total, cost.each))
        computing += cost.total * cost.computing
    recording = runs * _RECORDING_A_RUN
    on_cores = (computing + recording) / cpu_count() if pool.is_local else 0.0
    return float(max(work / pool.size(), on_cores, recording, longest))


def _table(plan: Plan, pending: list[Run], costs: dict[Labels, Cost]) -> Table:
    table = Table("experiment", "method", "point", "seeds", "to run", "time", box=None)
    to_run = Counter(map(_labels, pending))
    for experiment in plan.experiments:
        seeds = f"{experiment.seeds[0]}-{experiment.seeds[-1]}"
        for cell in experiment.cells:
            if cost := costs.get(labels := (experiment.name, cell.method, cell.point)):
                shown = "fails" if cost.has_failed else format_duration(cost.total)
                table.add_row(*labels, seeds, str(to_run[labels]), shown)
    return table
