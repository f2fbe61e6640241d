"""`harness run`."""

import os
import shlex
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from importlib import import_module
from typing import TYPE_CHECKING, Any

from harness.engine import machine
from harness.engine.pool import open_pool
from harness.registry import Source
from harness.store.location import Location
from harness.suite.loading import SuiteSource, load_suite

from .output import make_console
from .preparing import announce_compiling, checking_fit, output_folder, plan_suite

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
    folder = output_folder(out, loaded.title)
    location = Location.find(tracking_uri)
    plan = plan_suite(loaded, _listed(plugins), _listed(add), console)
    options = {"profile": profile, "only": only, "seeds": seeds, "plugin": plugins, "add": add}
    command = shlex.join(["harness", "run", str(suite), *_words(options)])

    with open_pool(workers, scheduler, executor) as pool:
        if pool.is_local:
            announce_compiling(plan, console)
        elif scheduler:
            console.print("Checking the cluster's workers; this waits until there is one.")
        with checking_fit(plan, pool):
            # MLflow takes seconds to import, so bad input is refused first and workers start now.
            import_module("harness.commands.session")
        from .estimating import estimate
        from .session import execute

        for note in plan.notes:
            console.print(note, style="yellow")
        if dry_run:
            estimate(plan, pool, location, fresh, console)
            return None
        manifest = plan.record(command, machine.versions() | {"processor": machine.processor()})
        return execute(plan, manifest, pool, location, folder, fresh, console)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def _words(options: dict[str, Any]) -> Iterator[str]:
    """The options that decide results. A store's address, which may hold a secret, is not one."""
    for name, given in options.items():
        for value in _listed(given):
            yield from (f"--{name}", getattr(value, "__name__", str(value)))
