"""Numba's `njit`, with a disk cache that is safe across files and processes."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast, overload

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

# Of the fast-math flags only fusing is on: the others drop NaN checks or reorder sums.
_DEFAULTS = {"error_model": "numpy", "fastmath": {"contract"}, "nogil": True}
_KNOWN_TO_NUMBA = {"numpy", "numba", "llvmlite", "scipy", *sys.stdlib_module_names}
_PLAIN, _ADDRESS = (type(None), bool, int, float, str), re.compile(r" at 0x\w+.*")
_caches: list["_Cache"] = []


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _freeze(value: Any, names: list[str], seen: set[Any], keep: Callable[[Any], None]) -> None:
    """Keep all that compiled code keeps of a value, of which it reads the attributes `names`."""
    if hasattr(value, "py_func"):
        _freeze(value.targetoptions, [], seen, keep)
    value = inspect.unwrap(value) if callable(value) else value
    is_module = isinstance(value, ModuleType)
    module = value.__name__ if is_module else getattr(value, "__module__", None) or "builtins"
    is_theirs = module.partition(".")[0] not in _KNOWN_TO_NUMBA
    if is_theirs and (file := getattr(sys.modules.get(module), "__file__", None)) not in seen:
        seen.add(file)  # it may give Numba an overload, which no global leads to
        with suppress(OSError):
            keep(Path(file or "").read_bytes())
    parts: list[Any] = []
    if isinstance(value, np.ndarray):
        keep((value.dtype.descr, value.shape, value.tobytes()))
    elif isinstance(value, tuple | list | dict):
        parts = list(value.items() if isinstance(value, dict) else value)
    elif is_theirs and is_module:
        parts = [getattr(value, name, None) for name in names]
        names = [name for name in names if getattr(value, name, None) is None]
    elif is_theirs and isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        codes = list(_with_nested(value.__code__))
        names = [name for code in codes for name in code.co_names]
        keep((names, [code.co_code for code in codes]))
        parts = [*(code.co_consts for code in codes), value.__defaults__]
        parts += [*map(value.__globals__.get, names)]
        parts += [cell.cell_contents for cell in value.__closure__ or ()]
    elif isinstance(value, set | frozenset):
        keep(sorted(map(repr, value)))
    else:
        keep(module if is_module else _ADDRESS.sub("", repr(value)))
    for part in parts:
        if type(part) in _PLAIN:  # most are, and every worker stamps its kernels
            keep(repr(part))
        else:
            _freeze(part, names, seen, keep)


def stamp(compiled: Any) -> str:
    """A digest of a kernel's code, and of the functions and constants that it is compiled with."""
    digest, parts = hashlib.sha256(np.__version__.encode()), list[Any]()
    _freeze(compiled, [], set(), parts.append)
    for part in parts:
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:12]


@cache
def start_runtime() -> None:
    """What compiled code needs. Numba's cache would also import the compiler, which is slow."""
    from numba.core import entrypoints, registry, runtime
    from numba.cpython import hashing  # noqa: F401 - it defines symbols

    runtime.rtsys.initialize(registry.cpu_target.target_context)
    entrypoints.init_all()


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache misses a change to a callee or a global, and has no lock."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self.compiled = compiled
        self._index: Path | None = None
        self._ahead: dict[tuple[Path, Any], Any] = {}

    def index(self) -> Path:
        name = f"{self._impl.filename_base}.{stamp(self.compiled)}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, name)
        self._index = Path(self.cache_path, f"{name}.nbi")
        return self._index

    def last_index(self) -> Path:
        """For the code as it was last stamped, since a stamp takes milliseconds."""
        return self._index or self.index()

    def load_ahead(self) -> None:
        """All that the disk has for this processor. A kernel uses it only if its stamp holds."""
        index, context = self.last_index(), self.compiled.targetctx
        for signature in (key[0] for key in self._cache_file._load_index()):
            if not self._ahead.get((index, signature)):
                self._ahead[index, signature] = self._load_overload(signature, context)

    def load_overload(self, signature: Any, context: Any) -> Any:
        index = self.index()
        start_runtime()
        try:
            return self._ahead.get((index, signature)) or self._load_overload(signature, context)
        except Exception:  # a damaged cache only costs a compilation
            with suppress(OSError):
                index.unlink()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock

        with suppress(OSError), FileLock(Path(self.cache_path, "kernels.lock")):
            super().save_overload(signature, compiled)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function on first use, and keep the result on disk. Options go to `njit`."""

    def decorate(function: Any) -> Any:
        compiled = numba.njit(**_DEFAULTS | options)(function)
        # Numba refuses a cache if the function has no file, or no folder can be written to.
        if compiled is not function and function.__module__ != "__main__":
            with suppress(RuntimeError):
                compiled._cache = _Cache(compiled)
                _caches.append(compiled._cache)
        return compiled

    return decorate if function is None else decorate(function)


def inline(function: Function) -> Function:
    """A helper that is inlined into the kernels that call it, so that their loops vectorise."""
    options = {"forceinline": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**_DEFAULTS | options)(function))


def load_compiled() -> None:
    """Load all that is on the disk of the kernels that have been imported. It compiles nothing."""
    for each in _caches:
        with suppress(Exception):  # a damaged cache is mended when its kernel is called
            each.load_ahead()


def needs_compiling(package: str) -> bool:
    """Whether a module and its submodules have kernels, of which none is in the cache."""
    own = [each for each in _caches if each.compiled.__module__.startswith(package)]
    return bool(own) and not any(each.last_index().exists() for each in own)
