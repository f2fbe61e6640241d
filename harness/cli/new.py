from typing import Annotated, Literal

from typer import Argument


def new(
    kind: Annotated[
        Literal["encoding", "optimizer", "task"], Argument(help="What the package registers.")
    ],
    name: Annotated[str, Argument(metavar="NAME", help="The plugin's name, and its folder's.")],
) -> None:
    """Write a plugin package that works into ./NAME."""
    from harness.commands.new import new

    new(kind, name)
