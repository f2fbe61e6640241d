from pathlib import Path
from typing import Annotated

from typer import Argument

import harness

from . import options

File = Annotated[Path, Argument(metavar="FILE", help="A bundle, such as results.zip.")]


def export(
    suite: options.Suite,
    file: File,
    profile: options.Profile = None,
    tracking_uri: options.TrackingUri = None,
) -> None:
    """Write a suite's results and champions into one small file."""
    harness.export_results(suite, file, profile=profile, tracking_uri=tracking_uri)


def import_(file: File, tracking_uri: options.TrackingUri = None, out: options.Out = None) -> None:
    """Add exported results to the store, and write their report."""
    harness.import_results(file, tracking_uri=tracking_uri, out=out)


def publish(
    suite: options.Suite,
    file: Annotated[Path, Argument(metavar="FILE", help="Such as published.npz.")],
    profile: options.Profile = None,
    plugins: options.Plugins = None,
    tracking_uri: options.TrackingUri = None,
) -> None:
    """Write a finished suite's scores and curves, so that others need not rerun it."""
    harness.publish_results(
        suite, file, profile=profile, plugins=plugins or (), tracking_uri=tracking_uri
    )
