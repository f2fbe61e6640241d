"""Pickles what exists only in this process's memory, and takes a digest of that very pickle."""

import hashlib
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType
from typing import Any, TypeVar

import cloudpickle
import pydantic

_CACHED_FUNCTION = type(lru_cache(print))
# Where a class was defined, and what Python and pydantic have since noted on it.
_BOOKKEEPING = {
    *("__file__", "__path__", "__spec__", "__loader__", "__cached__", "__firstlineno__", "__doc__"),
    *(
        "__slotnames__",
        "__signature__",
        "__warningregistry__",
        "_abc_impl",
        "_cloudpickle_submodules",
    ),
    *(f"__pydantic_{name}__" for name in ("core_schema", "validator", "serializer", "complete")),
    *("__pydantic_parent_namespace__", "__pydantic_setattr_handlers__", "__pydantic_decorators__"),
}
_kernels: dict[str, Any] = {}


@contextmanager
def by_value(module: Any) -> Iterator[None]:
    """Inside, this module's code and data are pickled as they are in memory, and not by name."""
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _rebuild_kernel(function: Any, options: dict[str, Any], stamp: str) -> Any:
    from harness.numerics.kernels import kernel

    if stamp not in _kernels:
        # Numba imports a function's module by name, and wants a new name for new code.
        function.__module__, function.__qualname__ = __name__, f"{function.__name__}_{stamp}"
        _kernels[stamp] = kernel(**options)(function)
        _kernels[stamp].stamp = stamp
    return _kernels[stamp]


def _rebuild_cached(function: Any, options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, _CACHED_FUNCTION) and not is_by_name(item):
            return _rebuild_cached, (item.__wrapped__, item.cache_parameters())
        if type(item).__name__ == "CPUDispatcher" and not is_by_name(item):
            from harness.numerics.kernels import stamp

            fixed = None if item._can_compile else item.nopython_signatures
            options = {"error_model": "python", "fastmath": False} | item.targetoptions
            options |= {"locals": item.locals, "signature_or_function": fixed}
            del options["nopython"]
            return _rebuild_kernel, (item.py_func, options, vars(item).get("stamp") or stamp(item))
        if type(item).__name__ == "CPUDispatcher":
            return item.__qualname__
        return super().reducer_override(item)


class _Canonical(_Pickler):
    """Writes the same bytes for the same content, in any process."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.fast = True  # a memo would show which equal strings are one object
        self._seen: dict[int, tuple[int, Any]] = {}

    def persistent_id(self, item: Any) -> Any:
        if item is None or type(item) in (str, bytes, int, float, bool, tuple):
            return None
        if id(item) in self._seen:
            return self._seen[id(item)][0]
        self._seen[id(item)] = len(self._seen), item
        if isinstance(item, set | frozenset):
            return sorted(map(digest, item))
        if isinstance(item, CodeType):
            return item.co_code, item.co_consts, item.co_names, item.co_varnames, item.co_argcount
        if isinstance(item, pydantic.BaseModel):
            return type(item), dict(item), item.__pydantic_private__
        if type(item) is dict:
            return [(key, value) for key, value in item.items() if key not in _BOOKKEEPING]
        return item.__name__ if isinstance(item, TypeVar) else None

    def reducer_override(self, item: Any) -> Any:
        reduced = super().reducer_override(item)
        if isinstance(item, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            return reduced[0], reduced[1][:-2], *reduced[2:]  # less cloudpickle's random id
        is_kernel = isinstance(reduced, tuple) and reduced[0] is _rebuild_kernel
        return (reduced[0], reduced[1][:2]) if is_kernel else reduced  # its stamp has a whole file


def is_by_name(item: Any) -> bool:
    """Whether a class or function is pickled as the name under which it can be imported."""
    found: Any = sys.modules.get(item.__module__)
    for name in item.__qualname__.split("."):
        found = getattr(found, name, None)
    sent = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    return found is item and item.__module__ not in sent


def dumps(item: Any) -> bytes:
    _Pickler(file := io.BytesIO()).dump(item)
    return file.getvalue()


def digest(item: Any) -> str:
    _Canonical(file := io.BytesIO()).dump(item)
    return hashlib.sha256(file.getvalue()).hexdigest()[:16]
