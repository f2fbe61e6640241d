"""`harness run`."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rich.console import Console

from harness.engine import machine
from harness.engine.pool import Pool
from harness.engine.scouting import Scout
from harness.engine.snapshot import Snapshot
from harness.registry import Registry, Source, libraries
from harness.store.location import Location
from harness.suite.additions import Addition
from harness.suite.loading import SuiteSource, load_suite
from harness.suite.planning import make_plan
from harness.suite.runs import Run

from .output import make_console, output_folder

if TYPE_CHECKING:
    from harness.reporting import Report


def run(
    suite: SuiteSource,
    *,
    profile: str | None = None,
    only: str | Sequence[str] = (),
    seeds: int | None = None,
    add: str | type | Sequence[str | type] = (),
    plugins: Source | Sequence[Source] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    tracking_uri: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    fresh: bool = False,
    dry_run: bool = False,
    quiet: bool = False,
) -> "Report | Any":
    """Run what the store lacks of a suite, write the report, and return its tables.

    The arguments are the options of `harness run`. Besides names and files, `add` and `plugins`
    take classes. `executor` is any `concurrent.futures.Executor`, with `workers` as its size.
    A dry run prints its estimate and returns None.
    Raises `BadInput` before any work, or `Stopped` if the store or the workers go away.
    """
    console = make_console(quiet)
    loaded = load_suite(suite, profile, _listed(only), seeds)
    output_folder(out, loaded.title)
    location = Location.find(tracking_uri)
    libraries.forget()
    classes = [each for each in _listed(add) if isinstance(each, type)]
    registry = Registry([*loaded.plugins, *_listed(plugins), *classes])
    additions = [Addition.parse(getattr(each, "__name__", str(each))) for each in _listed(add)]
    options = {"profile": profile, "only": only, "seeds": seeds, "plugin": plugins, "add": add}
    record = {
        "command": shlex.join(["harness", "run", str(suite), *_words(options)]),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": machine.versions() | {"processor": machine.processor()},
    }
    with Pool(workers, scheduler, executor) as pool:
        snapshot = Snapshot(registry.built_in)
        scout = Scout(pool, snapshot, partial(_while_workers_start, console))
        plan = make_plan(loaded, registry, additions, scout, **record)
        for failure in registry.failures:
            console.print(f"warning: {failure}", style="yellow")
        if scheduler:
            console.print("The runs go to the cluster, and wait until it has a worker.")
        from .estimating import estimate
        from .executing import execute

        if dry_run:
            estimate(plan, pool, snapshot, location, fresh, console)
            return None
        return execute(plan, loaded.path, pool, snapshot, location, out, fresh, console)


def _while_workers_start(console: Console, runs: Sequence[Run]) -> None:
    if kernels := sys.modules.get("harness.numerics.kernels"):
        modules = {c.name: c.module for run in runs for c in run.recipe.plugins if c.module}
        if cold := [name for name, module in modules.items() if kernels.needs_compiling(module)]:
            console.print(f"Compiling the kernels of {', '.join(cold)}. This happens once.")
    # MLflow takes seconds to import, so most bad input has been refused before.
    import_module("harness.commands.executing")


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def _words(options: dict[str, Any]) -> Iterator[str]:
    """The options that decide results. A store's address, which may hold a secret, is not one."""
    for name, given in options.items():
        for value in _listed(given):
            yield from (f"--{name}", getattr(value, "__name__", str(value)))
