from typing import Annotated

import typer
from typer import Option

import harness
from harness.api.errors import Outage, Stopped

from . import options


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
    carry_on = (
        f"Finished work is kept, and the same command{' without --fresh' * fresh} carries on."
    )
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
        typer.echo("Interrupted." if dry_run else f"Interrupted. {carry_on}", err=True)
        raise
    except Outage as error:
        raise Stopped(f"{error}\n{carry_on}") from None
    if report and report.failed:
        raise typer.Exit(1)
