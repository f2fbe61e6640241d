from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import harness
from harness.api.errors import Outage, Stopped

from . import options

_AFTER_FRESH = "if its runs had begun, the same command without --fresh"


def run(
    suite: options.Suite,
    profile: options.Profile = None,
    only: options.Only = None,
    without: options.Without = None,
    seeds: options.Budget = None,
    population: options.Budget = None,
    generations: options.Budget = None,
    add: options.Add = None,
    plugins: options.Plugins = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    tracking_uri: options.TrackingUri = None,
    out: options.Out = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs; estimate the time.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Run again even what is stored.")] = False,
) -> None:
    """Run what the store lacks of a suite, and write its report."""
    given: dict[str, Any] = dict(locals())
    with _resumable("" if dry_run else _AFTER_FRESH if fresh else "the same command"):
        report = harness.run(**given)
    if report and report.failed:
        raise typer.Exit(1)


def tune(
    suite: options.Suite,
    out: Annotated[Path, Option(metavar="FILE", help="The suite to write, with the winners.")],
    trials: Annotated[int | None, Option(metavar="N", help="For every method alike (20).")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Runs in a trial (3).")] = None,
    profile: options.Profile = None,
    only: options.Only = None,
    without: options.Without = None,
    population: options.Budget = None,
    generations: options.Budget = None,
    add: options.Add = None,
    plugins: options.Plugins = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    tracking_uri: options.TrackingUri = None,
) -> None:
    """Tune every method equally, and write a suite with the winners."""
    given: dict[str, Any] = dict(locals())
    with _resumable("the same command"):
        harness.tune(**given)


@contextmanager
def _resumable(command: str) -> Iterator[None]:
    advice = f"Finished work is kept, and {command} carries on." if command else ""
    try:
        yield
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. {advice}", err=True)
        raise
    except Outage as error:
        raise Stopped(f"{error}\n{advice}") from None
