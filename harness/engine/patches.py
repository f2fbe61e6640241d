"""Workers import a module from its file, so a constant that was set in memory would be lost."""

import ast
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.api.errors import BadInput

_PLAIN = ("builtins", "numpy")


def refuse_patched(path: Path, plugin: str) -> None:
    """Raise if this process has imported the file, and has other constants than it."""
    last_name = path.parent.name if path.stem == "__init__" else path.stem
    for name, module in list(sys.modules.items()):
        if name.endswith(last_name) and vars(module).get("__file__") == str(path):
            with suppress(OSError, SyntaxError):
                for constant in _patched(ast.parse(path.read_bytes()), module):
                    raise BadInput(
                        f"{name}.{constant} is not in memory what it is in {path}, from which the "
                        f"workers import it for {plugin!r}. Reload the module, or make the value "
                        "a parameter"
                    )


def _patched(scope: ast.Module | ast.ClassDef, holder: Any) -> Iterator[str]:
    """The names that a module or class sets just once, to a literal, and that now differ."""
    writes = Counter(map(_written_name, ast.walk(scope)))
    for statement in scope.body:
        match statement:
            case ast.ClassDef(name=name) if not writes[name]:
                inner = _patched(statement, getattr(holder, name, None))
                yield from (f"{name}.{each}" for each in inner)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                with suppress(ValueError, TypeError, KeyError):
                    literal, held = ast.literal_eval(value), vars(holder)[name]  # type: ignore[arg-type]
                    # An empty container is a cache, and a metaclass may wrap a literal.
                    is_constant = writes[name] == 1 and literal not in ([], {})
                    if is_constant and type(held).__module__ in _PLAIN and held != literal:
                        yield name


def _written_name(node: ast.AST) -> str | None:
    """The `a` of `a = 1`, `a.b = 1`, `a[0] = 1` and `a.append(1)`."""
    match node:
        case ast.Name(name, ast.Store()) | ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
            return name
        case ast.Attribute(ast.Name(name), _, ast.Store()):
            return name
        case ast.Subscript(ast.Name(name), _, ast.Store()):
            return name
    return None
