"""A digest of a class that has no module of its own, as in a notebook or a script."""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pydantic


def is_importable(item: Any) -> bool:
    """Whether another process can import this class or function by its name."""
    found: Any = sys.modules.get(item.__module__)
    if getattr(found, "__spec__", None) is None or item.__module__ == "__main__":
        return False
    for name in item.__qualname__.split("."):
        found = getattr(found, name, None)
    return item is found or item is getattr(found, "__wrapped__", None)


class Fingerprint:
    """Covers a class's code, and the functions and values that the code refers to.

    The rest of the script is left out, so that asking it for more seeds reruns nothing.
    """

    def __init__(self, cls: type) -> None:
        self.modules: set[str] = set()
        """The importable modules that the class leans on."""
        self.classes: set[type] = set()
        """The classes that have no such module, and so travel by value."""
        self._seen: dict[int, Any] = {}
        self.digest = hashlib.sha256(repr(self._describe(cls)).encode()).hexdigest()

    def _describe(self, item: Any) -> Any:
        if item is None or isinstance(item, str | bytes | int | float | complex | np.generic):
            return item
        if isinstance(item, np.ndarray):
            return item.dtype.str, item.shape, hashlib.sha256(item.tobytes()).hexdigest()
        if isinstance(item, ModuleType):
            self.modules.add(item.__name__)
            return item.__name__
        if isinstance(item, tuple):
            return [self._describe(part) for part in item]
        if isinstance(item, set | frozenset):
            return sorted(repr(self._describe(part)) for part in item)
        if id(item) in self._seen:
            return "seen"
        self._seen[id(item)] = item
        return [self._describe(part) for part in self._parts(item)]

    def _parts(self, item: Any) -> Iterator[Any]:
        if isinstance(item, type | FunctionType):
            yield item.__qualname__
            if is_importable(item) or _is_built_in(item):
                self.modules.add(item.__module__)
            elif isinstance(item, type):
                self.classes.add(item)
                yield from _class_parts(item)
            else:
                yield from _function_parts(item)
        elif isinstance(item, CodeType):
            yield from (item.co_code, item.co_names, item.co_consts)
        elif isinstance(item, Mapping):
            yield from item.items()
        elif isinstance(item, list):
            yield from item
        elif isinstance(item, property):
            yield item.fget
        elif isinstance(item, cached_property):
            yield item.func
        elif isinstance(item, partial):
            yield from (item.func, item.args, item.keywords)
        elif hasattr(item, "__wrapped__"):
            yield item.__wrapped__
        else:
            yield type(item)
            yield from _state(item)


def _state(item: Any) -> list[Any]:
    """What pickling would keep of an object."""
    try:
        reduced = copyreg.dispatch_table.get(type(item), lambda _: item.__reduce_ex__(4))(item)
    except Exception:  # a lock or an open file, which has no value to speak of
        return []
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[1:3], *(list(items or ()) for items in reduced[3:5])]


def _is_built_in(item: Any) -> bool:
    """Such as the type of `math.sin`, which no module offers under its name."""
    return bool(item.__module__ == "builtins")


def _class_parts(cls: type) -> Iterator[Any]:
    yield cls.__bases__
    is_model = issubclass(cls, pydantic.BaseModel)
    for name, member in sorted(vars(cls).items()):
        # Python and pydantic keep their own books under these names.
        internal = name.startswith(("__", "_abc_")) or (is_model and name.startswith("model_"))
        if isinstance(member, FunctionType) or not internal:
            yield name, member


def _function_parts(function: FunctionType) -> Iterator[Any]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    for name in _names(function.__code__):
        if name in function.__globals__ and not name.startswith("__"):
            yield function.__globals__[name]


def _names(code: CodeType) -> Iterator[str]:
    """The globals that the code reads. `co_names` would also give its attributes."""
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
