"""Where messages go."""

from rich.console import Console


def make_console(quiet: bool = False, stderr: bool = False) -> Console:
    """It prints users' text as it is, and never breaks a path or a link across lines."""
    return Console(
        quiet=quiet, stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True
    )
