"""A digest of a class that has no module of its own, as in a notebook or a script."""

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
    module = sys.modules.get(item.__module__)
    has_spec = getattr(module, "__spec__", None) is not None
    return has_spec and item.__module__ != "__main__" and "<locals>" not in item.__qualname__


class Fingerprint:
    """Covers a class's code, and the functions and values that the code refers to.

    The rest of the script is left out, so that asking it for more seeds reruns nothing.
    """

    def __init__(self, cls: type) -> None:
        self.modules: set[str] = set()
        """The importable modules that the class leans on."""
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
            if is_importable(item):
                self.modules.add(item.__module__)
            elif isinstance(item, type):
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
            try:
                yield item.__reduce_ex__(4)[1:3]
            except Exception:  # a lock or an open file, which has no value to speak of
                return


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
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
