"""Numba's `njit`, with a disk cache that is safe across files and processes."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from harness.api.sources import digest_files, find_sources

Function = TypeVar("Function", bound=Callable[..., Any])

# Of the fast-math flags only fusing is on: the others drop NaN checks or reorder sums.
_DEFAULTS = {"error_model": "numpy", "fastmath": {"contract"}, "nogil": True}
_INLINED = [Path(__file__).with_name(name) for name in ("approx.py", "expression.py", "kernels.py")]
_caches: dict[str, "_Cache"] = {}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache misses edits to a callee in another file, and has no lock."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._imported = time.time()

    @cached_property
    def _stamp(self) -> str:
        module, own = self._py_func.__module__, Path(self._py_func.__code__.co_filename)
        sources = find_sources([module], packages=[module.partition(".")[0]])
        files = [path for path in {own, *sources.files.values(), *_INLINED} if path.exists()]
        # Code that was imported before an edit must not be cached as if it came after.
        if any(self._imported < path.stat().st_mtime <= time.time() for path in files):
            self.disable()
        return digest_files(files)[:12]

    @property
    def marker(self) -> Path:
        """Exists once a kernel of this module has been compiled from the present source."""
        return Path(self.cache_path, f"{self._stamp}.compiled")

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = f"{self._impl.filename_base}.{self._stamp}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, self._stamp)
        return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock

        with FileLock(Path(self.cache_path, "kernels.lock")):
            super().save_overload(signature, compiled)
            self.marker.touch()


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function on first use, and keep the result on disk. Options go to `njit`."""

    def decorate(function: Any) -> Any:
        compiled = numba.njit(**_DEFAULTS | options)(function)
        # A notebook's functions have no file to cache against.
        if compiled is not function and function.__module__ != "__main__":
            compiled._cache = _caches[function.__module__] = _Cache(function)
        return compiled

    return decorate if function is None else decorate(function)


def inline(function: Function) -> Function:
    """A helper that is inlined into the kernels that call it, so that their loops vectorise."""
    options = {"forceinline": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**_DEFAULTS | options)(function))


def need_compiling(modules: tuple[str, ...]) -> bool:
    """Whether these modules and their submodules have kernels, of which none is in the cache."""
    markers = [cache.marker for module, cache in _caches.items() if module.startswith(modules)]
    return bool(markers) and not any(marker.exists() for marker in markers)
