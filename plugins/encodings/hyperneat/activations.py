"""A node's activation function is a formula of x: a built-in one, or a user's `name = formula`."""

import ast
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cache
from typing import Any

import numba
import numpy as np

import harness
from harness import Array, approx

BUILT_IN = {
    "sin": "sin(x)",
    "clip": "clip(x, 1)",
    "linear": "x",
    "gauss": "0.39894228 * exp(-0.5 * x * x)",  # the standard normal density
    "sigmoid": "1 / (1 + exp(min(-x, 40)))",  # the bound avoids denormal results, which are slow
    "abs": "abs(x)",
    "wide-clip": "clip(x * (1 / 3), 1)",
    "bell": "exp(-x * x)",
    "signed-sigmoid": "tanh(0.5 * x)",
}

RowActivator = Callable[[Array, int], None]
"""Applies the activation of a given number to a row of float32, in place."""


@harness.inline
def clip(value: Any, limit: Any) -> Any:
    return min(max(value, -limit), limit)


@harness.inline
def _cos(x: Any) -> Any:
    return approx.sin(x + np.float32(np.pi / 2))


_OF_ONE = {"sin": approx.sin, "cos": _cos, "exp": approx.exp, "tanh": approx.tanh, "abs": abs}
_OF_ONE |= {name: getattr(np, name) for name in ("sqrt", "log", "floor", "sign")}
_OF_TWO = {"min": min, "max": max, "clip": clip}
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.Pow: "**"}
_TESTS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_LONGEST_FORMULA, _MOST_BRACKETS = 300, 180  # Python's parser refuses a depth of 200


def _translate(part: ast.expr) -> str:
    """Python whose numbers are float32. Genomes carry formulas, so only arithmetic may pass."""
    match part:
        case ast.Name("x"):
            return "x"
        case ast.Name("pi"):
            return f"f32({np.pi})"
        case ast.Constant(int() | float() as number) if number < 1e38:
            return f"f32({float(number)})"
        case ast.UnaryOp(ast.USub(), operand):
            return f"(-{_translate(operand)})"
        case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
            return f"({_translate(left)} {_SIGNS[type(sign)]} {_translate(right)})"
        case ast.IfExp(ast.Compare(left, [test], [right]), then, otherwise) if type(test) in _TESTS:
            condition = f"{_translate(left)} {_TESTS[type(test)]} {_translate(right)}"
            return f"({_translate(then)} if {condition} else {_translate(otherwise)})"
        case ast.Call(ast.Name(name), [operand], []) if name in _OF_ONE:
            return f"{name}({_translate(operand)})"
        case ast.Call(ast.Name(name), [left, right], []) if name in _OF_TWO:
            return f"{name}({_translate(left)}, {_translate(right)})"
    raise ValueError(
        f"a formula cannot have {ast.unparse(part)!r}; it may have x, pi, numbers, "
        f"{' '.join(_SIGNS.values())}, 'a if b < c else d', {', '.join(_OF_ONE)} of one value, "
        f"and {', '.join(_OF_TWO)} of two"
    )


def _as_python(activation: str) -> str:
    formula = BUILT_IN.get(activation) or activation.partition("=")[2].strip()
    if len(formula) > _LONGEST_FORMULA:
        raise ValueError(f"a formula may have {_LONGEST_FORMULA} characters, not {len(formula)}")
    try:
        python = _translate(ast.parse(formula, mode="eval").body)
    except SyntaxError as error:
        raise ValueError(f"cannot read the formula {formula!r}: {error.msg}") from None
    if python.count("(") > _MOST_BRACKETS:
        raise ValueError(f"the formula {formula!r} is too deep; simplify it")
    return python


def name_of(activation: str) -> str:
    return activation.partition("=")[0].strip()


def check_activation(activation: str) -> str:
    """The same text, if it is a built-in's name or a sound definition. Otherwise `ValueError`."""
    if activation in BUILT_IN:
        return activation
    if "=" not in activation:
        guess = "".join(
            f"did you mean {name!r}? " for name in get_close_matches(activation, BUILT_IN, n=1)
        )
        raise ValueError(
            f"unknown activation {activation!r}; {guess}(known: {', '.join(BUILT_IN)}). "
            "Define your own as in 'softsign = x / (1 + abs(x))'"
        )
    if name_of(activation) in ("", *BUILT_IN):
        raise ValueError(f"{activation!r} needs a name of its own before the =")
    _as_python(activation)
    return activation


def _write_activator(activations: Iterable[str]) -> Any:
    """A `RowActivator` in Python. Each formula gets a loop of its own, which vectorises."""
    lines = ["def activate(row, number):"]
    for number, activation in enumerate(activations):
        lines += [
            f"    if number == {number}:",
            "        for i in range(len(row)):",
            "            x = row[i]",
            f"            row[i] = {_as_python(activation)}",
            "        return",
        ]
    lines.append("    raise ValueError('a node has an activation that was never defined')")
    names = {"__name__": __name__, "f32": np.float32, **_OF_ONE, **_OF_TWO}
    exec("\n".join(lines), names)
    return names["activate"]


activate_built_in: RowActivator = harness.inline(_write_activator(BUILT_IN))


@cache
def compile_activator(activations: tuple[str, ...]) -> RowActivator | None:
    """For users' activations. Kernels take it as an argument, so that they stay cached on disk."""
    if not activations:
        return None
    compiler = numba.cfunc("void(float32[::1], int64)", error_model="numpy")
    activator: RowActivator = compiler(_write_activator(activations))
    return activator
