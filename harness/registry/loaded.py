"""Keeps the plugin code in this process's memory from drifting away from its source."""

import sys
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from harness.api.sources import digest_files

_modules: dict[str, tuple[Path, str]] = {}
verified: set[str] = set()
"""The digests of the plugins that are known to be loaded as their coordinator has them."""
own_classes: weakref.WeakSet[type] = weakref.WeakSet()
"""Classes of this process's script or notebook that have been packed for workers."""


def remember(files: Mapping[str, Path]) -> dict[str, str]:
    """Note the source that these modules are loaded from. Returns its digests."""
    digests = {name: digest_files([path]) for name, path in files.items()}
    _modules.update({name: (path, digests[name]) for name, path in files.items()})
    return digests


def forget_other_than(digests: Mapping[str, str]) -> None:
    """If a loaded module has other source, all are imported afresh: any may have used it."""
    if any(name in _modules and _modules[name][1] != new for name, new in digests.items()):
        for name in _modules:
            sys.modules.pop(name, None)
        _modules.clear()
        verified.clear()


def forget_edited() -> None:
    present = {name: path for name, (path, _) in _modules.items() if path.is_file()}
    forget_other_than({name: digest_files([path]) for name, path in present.items()})


@contextmanager
def sparing_own_classes() -> Iterator[None]:
    """Unpickling a class in the process that defines it replaces its members with frozen copies."""
    members = {cls: dict(vars(cls)) for cls in own_classes}
    try:
        yield
    finally:
        for cls, before in members.items():
            for name, member in before.items():
                if vars(cls).get(name) is not member:
                    setattr(cls, name, member)
