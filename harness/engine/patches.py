"""Workers import a module from its file. What a script has set in it since is carried to them."""

import inspect
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from types import FunctionType, ModuleType
from typing import Any

from harness.api.errors import BadInput
from harness.registry import pickling
from harness.registry.libraries import library_of

Digests = dict[str, dict[str, str]]
"""For each module, a digest of each of its globals and of its classes' attributes."""
_CODE = "code "
as_imported: Digests = {}
"""In a worker: the watched modules, before any run has touched them."""
_fixed: dict[tuple[ModuleType, str, int], tuple[str, Any]] = {}


@dataclass(frozen=True)
class Patches:
    watched: frozenset[str] = frozenset()
    """The user's modules that were in memory before the command."""
    values: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict)

    @classmethod
    def watching(cls) -> "Patches":
        names = list(sys.modules)
        tops = {
            name: getattr(sys.modules[name], "__dict__", {}) for name in names if "." not in name
        }
        own = {
            name
            for name, members in tops.items()
            if name not in sys.stdlib_module_names
            for place in [*(members.get("__path__") or ()), members.get("__file__")][:1]
            if name not in ("harness", "__main__") and place and not library_of(place)
        }
        return cls(frozenset(name for name in names if name.partition(".")[0] in own))

    def apply(self) -> None:
        """In a worker, to the modules that it has just imported."""
        for name in (self.watched - as_imported.keys()) & sys.modules.keys():
            as_imported[name] = _digests(sys.modules[name])
            for path, value in self.values.get(name, {}).items():
                *owners, last = path.split(".")
                setattr(reduce(getattr, owners, sys.modules[name]), last, pickle.loads(value))


def differing(name: str, imported: Mapping[str, str], is_built_in: bool) -> dict[str, Any]:
    """What this process has in a module that a worker's fresh import of it has not."""
    if (module := sys.modules.get(name)) is None:
        return {}
    here, members = _digests(module, is_built_in), dict(_members(module))
    paths = [path for path in here.keys() & imported.keys() if here[path] != imported[path]]
    if any(here[path].startswith(_CODE) and imported[path].startswith(_CODE) for path in paths):
        raise BadInput(
            f"{module.__file__} has been edited since it was imported; reload {name}, or give the "
            "file as a plugin"
        )
    # A built-in plugin's dictionaries are caches, which using it by hand fills.
    return {
        p: members[p] for p in sorted(paths) if not (is_built_in and isinstance(members[p], dict))
    }


def _members(holder: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in list(vars(holder).items()):
        is_bookkeeping = name.startswith(("__", "_abc_")) and not inspect.isroutine(value)
        if not is_bookkeeping and not isinstance(value, ModuleType):
            yield prefix + name, value
        home = holder.__module__ if prefix else holder.__name__
        if isinstance(value, type) and (value.__module__, value.__qualname__) == (
            home,
            prefix + name,
        ):
            yield from _members(value, f"{prefix}{name}.")


def _digests(module: ModuleType, is_built_in: bool = False) -> dict[str, str]:
    """A built-in plugin has hundreds of functions and classes, and none changes in place."""
    digests = {}
    for path, value in _members(module):
        with suppress(Exception):  # such as a lock, which has no value to speak of
            is_fixed = is_built_in and (hasattr(type(value), "__get__") or isinstance(value, type))
            digests[path] = (_digest_once if is_fixed else _digest)(module, path, value)
    return digests


def _digest(module: ModuleType, path: str, value: Any) -> str:
    inner = inspect.unwrap(value) if hasattr(type(value), "__get__") or callable(value) else None
    is_own = isinstance(inner, FunctionType) and inner.__globals__ is vars(module)
    if is_own and inner and inner.__qualname__ == path:
        return _CODE + pickling.digest(inner.__code__)
    return pickling.digest(value)


def _digest_once(module: ModuleType, path: str, value: Any) -> str:
    if (key := (module, path, id(value))) not in _fixed:
        _fixed[key] = _digest(module, path, value), value  # held, so that its id stays its own
    return _fixed[key][0]
