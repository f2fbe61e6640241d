"""Where messages and files go."""

import os
import re
import sys
from pathlib import Path

from rich.console import Console

from harness.api.errors import BadInput


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has gone, as `head` does, is no reason to give up the work."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def make_console(quiet: bool = False) -> Console:
    """It prints users' text as it is, and never breaks a path or a link across lines."""
    return _Console(quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)


def output_folder(out: str | os.PathLike[str] | None, title: str) -> Path:
    folder = Path(out).expanduser() if out else Path("results", re.sub(r"[/\\]", "_", title))
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise BadInput(f"--out: {existing} is not a folder that can be written to; give another")
    return folder
