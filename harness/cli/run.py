from typing import Annotated

import typer
from typer import Option

import harness

from . import options

_FRESH_AGAIN = "Finished work is kept. Without --fresh the newest finished runs are reused."


def run(
    suite: options.Suite,
    profile: options.Profile = None,
    only: Annotated[
        list[str] | None, Option(metavar="EXPERIMENT", help="Run just this one. Repeatable.")
    ] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Seeds for every experiment.")] = None,
    add: Annotated[
        list[str] | None,
        Option(
            metavar="ENCODING",
            help="Add it wherever it fits, as NAME or NAME:key=value,key=value. Repeatable.",
        ),
    ] = None,
    plugins: options.Plugins = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Local processes. By default one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    tracking_uri: options.TrackingUri = None,
    out: options.Out = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs; estimate the time.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Run again even what is stored.")] = False,
) -> None:
    """Run what the store lacks of a suite, and write its report."""
    try:
        report = harness.run(
            suite,
            profile=profile,
            only=only or (),
            seeds=seeds,
            add=add or (),
            plugins=plugins or (),
            workers=workers,
            scheduler=scheduler,
            tracking_uri=tracking_uri,
            out=out,
            dry_run=dry_run,
            fresh=fresh,
        )
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. {_FRESH_AGAIN if fresh else options.CARRY_ON}", err=True)
        raise
    if report and report.failed:
        raise typer.Exit(1)
