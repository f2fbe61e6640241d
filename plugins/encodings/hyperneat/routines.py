"""Decorators for the compiled functions that kernels call.

A routine allocates nothing, so it need not count references to its arrays, which would cost more
than its work. Numba's switch for that is private, so pyproject.toml bounds Numba's version.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract"},
    # Only kernels call a routine, and its wrappers would be slow to compile.
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def routine(function: Function) -> Function:
    """Compile a function that raises `IndexError` rather than pass the end of an array."""
    return cast(Function, numba.njit(boundscheck=True, **_OPTIONS)(function))


def unchecked_routine(function: Function) -> Function:
    """Compile a function that trusts its indices, for the sake of a hot loop."""
    return cast(Function, numba.njit(**_OPTIONS)(function))
