"""Imports a plugin that is a file rather than an installed package."""

import importlib.util
import re
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from harness.api.sources import digest_files, is_installed

_folders: list[Path] = []


class _FreshLoader(SourceFileLoader):
    """Skips bytecode, whose check misses an edit of the same length within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def prefer_folder(folder: Path) -> None:
    """Let imports find this folder's modules: after the libraries, before other plugins'."""
    if str(folder) in sys.path and _folders[-1:] == [folder]:
        return
    libraries = [place for place, entry in enumerate(sys.path) if is_installed(Path(entry))]
    behind = max(libraries, default=-1) + 1
    if str(folder) not in sys.path[:behind]:
        others = [entry for entry in sys.path[behind:] if entry != str(folder)]
        sys.path[behind:] = [str(folder), *others]
    # Two plugins may each have a helper of the same name.
    for name in {path.stem for path in folder.iterdir()} & sys.modules.keys():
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
    name = f"{re.sub(r'[^0-9A-Za-z]', '_', path.stem)}_{digest_files([path])[:8]}"
    if name in sys.modules and sys.modules[name].__file__ == str(path):
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path, loader=_FreshLoader(name, str(path)))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
