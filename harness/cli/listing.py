from typing import Annotated

from typer import Argument

from . import options


def list_all(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Explain this plugin's parameters.")
    ] = None,
    plugins: options.Plugins = None,
) -> None:
    """List the encodings, optimisers, tasks and suites."""
    from harness.commands.listing import list_all

    list_all(name, plugins or [])
