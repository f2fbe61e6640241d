"""`harness run`."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

from harness.engine.pool import Pool
from harness.registry import Source
from harness.store.location import Location
from harness.suite.loading import SuiteSource, load_suite

from .output import make_console, output_folder
from .planner import Planner, listed

if TYPE_CHECKING:
    from harness.reporting import Report


def run(
    suite: SuiteSource,
    *,
    profile: str | None = None,
    only: str | Sequence[str] = (),
    without: str | Sequence[str] = (),
    seeds: int | None = None,
    population: int | None = None,
    generations: int | None = None,
    add: str | type | Sequence[str | type] = (),
    plugins: Source | Sequence[Source] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    tracking_uri: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    fresh: bool = False,
    dry_run: bool = False,
    figures: bool = True,
    quiet: bool = False,
) -> "Report | Any":
    """Run what the store lacks of a suite, write the report, and return its tables.

    The arguments are the options of `harness run`, and `suite` may be a dict. Besides names and
    files, `add` and `plugins` take classes. `executor` is any `concurrent.futures.Executor`, with
    `workers` as its size. Without `figures` nothing is drawn, which saves seconds in a loop. A dry
    run prints its estimate and returns None.

    Raises `BadInput` before any work, or `Stopped` if the store or the workers go away.
    """
    console, started = make_console(quiet), time.monotonic()
    budget = {"seeds": seeds, "population": population, "generations": generations}
    loaded = load_suite(suite, profile, listed(only), listed(without), **budget)
    output_folder(out, loaded.title)
    location = Location.find(tracking_uri)
    options = {"profile": profile, "only": only, "without": without, "plugin": plugins, "add": add}
    with Pool(workers, scheduler, executor) as pool:
        planner = Planner("run", loaded, pool, console, **options, **budget)
        plan = planner.plan(loaded, planner.additions)
        from harness.store.published import Published

        from .estimating import estimate
        from .executing import execute

        published, snapshot = Published.load(loaded.published), planner.snapshot
        if not dry_run:
            return execute(
                plan, loaded.path, published, pool, snapshot, location, out, fresh, figures, console
            )
        estimate(plan, published, pool, snapshot, location, fresh, console, started)
        return None
