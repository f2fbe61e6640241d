"""Errors that reach the user as a message, with no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class BadInput(ValueError):
    """What the user gave is wrong. The message names the cause and the fix."""


class NotInstalled(BadInput):
    """A plugin lacks a library. A suite leaves out the experiments that need it."""


class Unsupported(Exception):
    """An encoding does not fit a substrate. The message says why."""


class Stopped(RuntimeError):
    """The store, the workers or the disk failed a command. The message says how."""


class Outage(Stopped):
    """A connection was lost or a disk filled up. Afterwards, the same command carries on."""


@contextmanager
def needs(library: str, fix: str) -> Iterator[None]:
    """Around a plugin's import of an optional library. `fix` says how to get it."""
    try:
        yield
    except ImportError as error:
        state = "is not installed" if type(error) is ModuleNotFoundError else f"is broken ({error})"
        raise NotInstalled(f"{library} {state}; {fix}") from error


def suggest(name: str, known: Iterable[str]) -> str:
    """The fix for an unknown name: the nearest known one, then all of them."""
    names = sorted(known)
    nearest = get_close_matches(name, names, n=1)
    guess = f"did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}(known: {', '.join(names) or 'none'})"
