"""Imports plugins that are files, and keeps what this process has imported up to date."""

import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

from .inputs import digest_file
from .libraries import library_of

_folders: list[Path] = []
_plugin_files: set[str] = set()
_imported: dict[str, tuple[Path, str]] = {}


def prefer_folder(folder: Path) -> None:
    """Let imports find this folder's modules: after the libraries, before other plugins'."""
    if str(folder) in sys.path and _folders[-1:] == [folder]:
        return
    libraries = [place for place, entry in enumerate(sys.path) if library_of(f"{entry}/_")]
    behind = max(libraries, default=-1) + 1
    if str(folder) not in sys.path[:behind]:
        others = [entry for entry in sys.path[behind:] if entry != str(folder)]
        sys.path[behind:] = [str(folder), *others]
    # Two plugins may each have a helper of the same name.
    for name in {path.stem for path in folder.glob("*")} & sys.modules.keys():
        origin = Path(getattr(sys.modules[name], "__file__", None) or "")
        home = origin.parent.parent if origin.stem == "__init__" else origin.parent
        if home != folder and home in _folders:
            for module in [each for each in sys.modules if each.partition(".")[0] == name]:
                del sys.modules[module]
    _folders.append(folder)


def import_file(path: Path) -> ModuleType:
    """The file as a module that can import its neighbours.

    The module is named after the file's content, so that a checkpoint finds its classes on any
    machine, and so that a file called `random.py` hides nothing.
    """
    prefer_folder(path.parent)
    name = f"{re.sub(r'[^0-9A-Za-z]', '_', path.stem)}_{digest_file(path)[:8]}"
    if name in sys.modules and sys.modules[name].__file__ == str(path):
        return sys.modules[name]
    _plugin_files.add(name)
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(loader.source_to_code(path.read_bytes(), path), vars(module))  # never old bytecode
    except BaseException:
        del sys.modules[name]
        raise
    return module


@contextmanager
def watching_for_edits(package: str = "") -> Iterator[None]:
    """Notes the source of the user's modules that the block imports, and of the package's."""
    before = {name for name in sys.modules if name.partition(".")[0] != package}
    try:
        yield
    finally:
        for name in sys.modules.keys() - before - _imported.keys():
            file = getattr(sys.modules[name], "__file__", None)
            if file and not library_of(file) and name.partition(".")[0] != "harness":
                _imported[name] = Path(file), digest_file(Path(file))


def forget_edited(and_plugin_files: bool = False) -> None:
    """If any of those modules has been edited, have all of them imported afresh."""
    if any(digest_file(path) != digest for path, digest in _imported.values()):
        for name, (path, _) in _imported.items():
            sys.modules.pop(name, None)
            with suppress(OSError):  # bytecode misses an edit within the same second
                Path(importlib.util.cache_from_source(str(path))).unlink()
        _imported.clear()
    # A default in one of these may come from a file that has changed.
    while and_plugin_files and _plugin_files:
        sys.modules.pop(_plugin_files.pop(), None)
    importlib.invalidate_caches()
