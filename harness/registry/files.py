"""Imports a plugin that is a file rather than an installed package."""

import importlib.util
import re
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from harness.api.sources import digest_files


class _FreshLoader(SourceFileLoader):
    """Skips bytecode, whose check misses an edit of the same length within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def import_file(path: Path) -> ModuleType:
    """The file as a module that can import its neighbours.

    The module is named after the file's content, so that a checkpoint finds its classes on any
    machine, and so that a file called `random.py` hides nothing.
    """
    name = f"{re.sub(r'[^0-9A-Za-z]', '_', path.stem)}_{digest_files([path])[:8]}"
    if name in sys.modules and sys.modules[name].__file__ == str(path):
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path, loader=_FreshLoader(name, str(path)))
    assert spec is not None and spec.loader is not None
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
