"""Which source files a module is made of, found by reading its imports."""

import ast
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


@dataclass
class Sources:
    """Each module's file and imports, and the top-level names of the libraries among those."""

    files: dict[str, Path] = field(default_factory=dict)
    imports: dict[str, set[str]] = field(default_factory=dict)
    libraries: set[str] = field(default_factory=set)


def digest_files(paths: Iterable[Path]) -> str:
    """A digest of source files that ignores their places and their line endings."""
    texts = (path.read_bytes().replace(b"\r\n", b"\n") for path in paths)
    parts = sorted(hashlib.sha256(text).digest() for text in texts)
    return hashlib.sha256(b"".join(parts)).hexdigest()


def find_sources(modules: Iterable[str], packages: Collection[str]) -> Sources:
    """The modules and all that they import, at any depth, short of libraries and the harness.

    Whatever is installed counts as a library, except for the given top-level packages.
    """
    pending = list(modules)
    sources = Sources()
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name in sources.files or top in ("harness", "__main__", *sys.builtin_module_names):
            continue
        path, _ = _locate(name)
        if path is None:
            continue
        if top in packages or not is_installed(path):
            sources.files[name] = path
            # Importing a module runs its package's `__init__` too.
            parent = name.rpartition(".")[0]
            package = name if path.stem == "__init__" else parent
            named = _imports(path.read_bytes(), package) if path.suffix == ".py" else ()
            sources.imports[name] = {*named, parent} - {""}
            pending += sources.imports[name]
        elif top not in sys.stdlib_module_names:
            sources.libraries.add(top)
    return sources


def is_installed(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _INSTALLED)


def _locate(name: str) -> tuple[Path | None, list[str]]:
    """A module's file and the folders of its submodules. It imports nothing."""
    parent = name.rpartition(".")[0]
    if name in sys.modules:
        spec = getattr(sys.modules[name], "__spec__", None)
    elif parent:
        spec = PathFinder.find_spec(name.rpartition(".")[2], _locate(parent)[1])
    else:
        spec = importlib.util.find_spec(name)
    if spec is None:
        return None, []
    path = Path(spec.origin) if spec.has_location and spec.origin else None
    return path, list(spec.submodule_search_locations or [])


@lru_cache(maxsize=1024)
def _imports(source: bytes, package: str) -> tuple[str, ...]:
    try:
        return tuple(name for node in ast.walk(ast.parse(source)) for name in _named(node, package))
    except (SyntaxError, ImportError):  # the run that imports it will say so
        return ()


def _named(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and (package or not node.level):
        module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield module
        yield from (f"{module}.{alias.name}" for alias in node.names)
