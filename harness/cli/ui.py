from typing import Annotated

from typer import Option

from . import options


def ui(
    tracking_uri: options.TrackingUri = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="By default 5000, or any that is free.")
    ] = None,
) -> None:
    """Open the MLflow UI on the store, with a link to each comparison."""
    from harness.commands.ui import ui

    ui(tracking_uri, port)
