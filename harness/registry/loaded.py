"""Keeps the plugin code in this process's memory from drifting away from its source."""

import sys
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness.api.sources import Sources, digest_files


class _Module(NamedTuple):
    path: Path
    digest: str
    imports: set[str]


_modules: dict[str, _Module] = {}
verified: set[str] = set()
"""The digests of the plugins that are known to be loaded as their coordinator has them."""
own_classes: weakref.WeakSet[type] = weakref.WeakSet()
"""Classes of this process's script or notebook that have been packed for workers."""


def remember(sources: Sources) -> dict[str, str]:
    """Note the source that these modules are loaded from. Returns its digests."""
    for name, path in sources.files.items():
        _modules[name] = _Module(path, digest_files([path]), sources.imports[name])
    return {name: _modules[name].digest for name in sources.files}


def forget_other_than(digests: Mapping[str, str]) -> None:
    """Have modules imported afresh if they, or any that they use, came from other source."""
    stale = {name for name in digests.keys() & _modules if _modules[name].digest != digests[name]}
    while stale:
        verified.clear()
        for name in stale:
            del _modules[name]
            parent, _, child = name.rpartition(".")
            module = sys.modules.pop(name, None)
            if module and getattr(sys.modules.get(parent), child, None) is module:
                delattr(sys.modules[parent], child)
        stale = {name for name, other in _modules.items() if other.imports & stale}


def forget_edited() -> None:
    present = {name: module.path for name, module in _modules.items() if module.path.is_file()}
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
