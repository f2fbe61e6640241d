from typing import Annotated

import typer

from . import options


def check(
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", help="A plugin's name, or NAME:key=value,key=value."),
    ],
    plugins: options.Plugins = None,
) -> None:
    """Test a plugin against the contract, and say how to mend what fails."""
    from harness.commands.check import print_checks

    if not print_checks(name, plugins or []):
        raise typer.Exit(1)
