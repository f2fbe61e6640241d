from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def show(
    run: Annotated[
        str, Argument(metavar="RUN", help="A run_id from runs.csv or MLflow, or its first letters.")
    ],
    tracking_uri: options.TrackingUri = None,
    plugins: options.Plugins = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the files go. By default results/show/ID.")
    ] = None,
) -> None:
    """Draw a run's champion, and export its weights and genome."""
    from harness.commands.show import show

    show(run, tracking_uri, plugins or [], out)
