"""Records what plugins import and read, in a worker's process.

Modules are imported once and functions cache what they read, so a later run repeats few of the
reads that it depends on. Each read is therefore kept for good, under the module whose code made it,
and a plugin's inputs are all that can be reached from its own modules.
"""

import builtins
import importlib
import importlib.util
import os
import re
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import FrameType
from typing import Any

from .inputs import UNSTEADY, Inputs, digest_bytes, digest_file, digest_input, locate
from .libraries import STANDARD, library_of

_READS = ("open", "os.listdir", "os.scandir", "ctypes.dlopen", "sqlite3.connect")
_SQLITE_URI = re.compile(r"^file:(?:/+(?=\w:))?([^?]*).*")
_NOT_FILES = ("/proc/", "/sys/", "/dev/", ":memory:")
# What these read, such as a cache of kernels, is no input of the plugin that called them.
_SELF_SUFFICIENT = (
    *("numba.", "importlib.metadata", "zipimport"),
    *("harness.numerics.kernels", "harness.registry.libraries", __name__),
)
_WORKER = "harness.engine.child"
_ALWAYS_COUNTED = ("harness", "numpy", "numba", "llvmlite")
_UNOWNED = "code with no module"


class Trace:
    """A graph of who uses what. Its nodes are named as inputs are, but files by their own path."""

    def __init__(self) -> None:
        self._plugin_packages: set[str] = set()
        """Followed file by file, even where they are installed as libraries are."""
        self.begin_job([], [])
        self._uses: defaultdict[str, set[str]] = defaultdict(set)
        self._digests: Inputs = {}
        self._written: set[str] = set()
        self._packages: dict[str, str] = {}
        self._names: dict[tuple[object, ...], str] = {}
        self._loading: str | None = None
        self._read_on_loading: set[str] = set()
        self.note_surroundings()

    def note_surroundings(self) -> None:
        """The working folder and the import path, as they are now, are the coordinator's too."""
        self._folder = Path.cwd()
        self._roots = {Path(entry).resolve() for entry in sys.path}

    def install(self, importing: Callable[[], AbstractContextManager[Any]]) -> None:
        """For the rest of the process's life. Real imports happen inside `importing()`."""
        statement, by_name, get_code = (
            __import__,
            importlib.import_module,
            SourceFileLoader.get_code,
        )
        trace = self

        def traced(name: str, parts: Iterable[str], load: Callable[[], Any]) -> Any:
            module = sys.modules.get(name)
            is_loaded = module and all(part in vars(module) for part in parts)
            try:
                with nullcontext() if is_loaded else importing():
                    return load()
            finally:
                self._note_import(name, parts, sys._getframe(2))

        def import_statement(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            package = (globals or {}).get("__package__") if level else None
            full = importlib.util.resolve_name("." * level + name, package) if package else name
            return traced(
                full, fromlist or (), lambda: statement(name, globals, locals, fromlist, level)
            )

        def import_module(name: str, package: str | None = None) -> Any:
            full = importlib.util.resolve_name(name, package) if package else name
            return traced(full, (), lambda: by_name(name, package))

        def compile_source(loader: SourceFileLoader, name: str) -> Any:
            if self._library(loader.path):
                return get_code(loader, name)
            # Cached bytecode misses an edit of the same length within the same second.
            source = loader.get_data(loader.path)
            self._digests[loader.path] = digest_bytes(source, loader.path)
            self._use(self._user(sys._getframe(1)), loader.path)
            return loader.source_to_code(source, loader.path)

        class Environment(type(os.environ)):  # type: ignore[misc]
            def __getitem__(self, name: str) -> Any:
                trace._use(trace._user(sys._getframe(1), directly=True), f"${name}")
                return super().__getitem__(name)

        builtins.__import__, importlib.import_module = import_statement, import_module
        SourceFileLoader.get_code = compile_source  # type: ignore[method-assign, assignment]
        os.environ.__class__ = Environment
        sys.addaudithook(self._audit)

    @contextmanager
    def loading(self, plugin: str, package: str | None) -> Iterator[None]:
        """What the harness imports in this block, it imports for this plugin of this package."""
        self._plugin_packages |= {package} if package else set()
        self._loading, before = plugin, set(sys.path)
        try:
            yield
        finally:
            self._loading = None
            self._roots |= {Path(entry).resolve() for entry in set(sys.path) - before}

    def begin_job(self, plugins: Iterable[str], declared: Iterable[Path]) -> None:
        """The plugins answer for code that has no module. Declared files are in a run's key."""
        self._at_work, self._declared = list(plugins), set(map(str, declared))
        self._job_began, self._read_in_job = time.time(), set[str]()

    def note_source(self, plugin: str, path: Path) -> None:
        """The file of a plugin that is no importable module."""
        self._digests.setdefault(str(path), digest_file(path))
        self._use(plugin, str(path))

    def reach(self, plugin: str) -> set[str]:
        reached, pending = {plugin}, [plugin]
        while pending:
            pending += (new := self._uses.get(pending.pop(), set()) - reached)
            reached |= new
        return reached

    def just_read(self, plugin: str, home: Path) -> set[str]:
        """The files that this very job is known to need, whatever others came before it."""
        needed = self.reach(plugin) & (self._read_on_loading | self._read_in_job)
        return {self._name(file, home) for file in needed}

    def inputs(self, plugin: str, home: Path) -> Inputs:
        reached = self.reach(plugin)
        files = {node for node in reached if node in self._digests}
        named = {self._name(file, home): self._digests[file] for file in files}
        return named | {node: digest_input(node, home) for node in reached - files - {plugin}}

    def _name(self, file: str, home: Path) -> str:
        """Every slice names all of its inputs, and finding a name takes a millisecond."""
        key = file, home, len(self._roots), len(self._packages), *sys.path
        if key not in self._names:
            self._names[key] = self._find_name(file, home)
        return self._names[key]

    def _find_name(self, file: str, home: Path) -> str:
        path = Path(os.path.normpath(file))
        late = {_resolved(entry, Path.cwd()) for entry in sys.path} - self._roots - {home}
        packages = [(Path(root), f"{top}/") for top, root in self._packages.items()]
        roots = [(Path(), "./"), *packages, (home, ""), (path.parent, "")]
        for root, prefix in () if late.intersection(path.parents) - {*home.parents} else roots:
            if path.is_relative_to(root) and root.is_absolute() == path.is_absolute():
                name = prefix + path.relative_to(root).as_posix()
                if Path(os.path.normpath(locate(name, home))) == path:
                    return name
        return str(path)

    def _library(self, file: str) -> str | None:
        library = library_of(file)
        return None if library in self._plugin_packages else library

    def _user(self, frame: FrameType | None, directly: bool = False) -> str | None:
        """The nearest of the plugins' modules on the stack; `directly`, with no library between."""
        while frame:
            name, file = frame.f_globals.get("__name__") or "", frame.f_globals.get("__file__")
            if name.startswith(_SELF_SUFFICIENT):
                return None
            if name == _WORKER:
                return None if directly else self._loading
            if "__spec__" not in frame.f_globals:
                return _UNOWNED
            if file and name.partition(".")[0] not in sys.stdlib_module_names:
                if not name.startswith("harness.") and not self._library(file):
                    return str(file)
                if directly:
                    return None
            frame = frame.f_back
        return None if directly else _UNOWNED

    def _use(self, user: str | None, node: str) -> None:
        for each in self._at_work if user == _UNOWNED else [user] if user else []:
            self._uses[each].add(node)

    def _note_import(self, name: str, parts: Iterable[str], frame: FrameType) -> None:
        top, importer = name.partition(".")[0], frame.f_globals.get("__file__")
        if top in sys.stdlib_module_names or top in ("__main__", "", *_ALWAYS_COUNTED):
            return
        module = sys.modules.get(top)
        place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
        library = importer and self._library(importer)
        if not place or self._library(place):
            if library and library != STANDARD and not self._loading:
                self._use(f"import {library}" if place else None, f"import {top}")
            else:
                self._use(self._user(frame), f"import {top}")
            return
        if hasattr(module, "__path__"):
            self._packages[top] = os.path.normpath(
                Path(place).parent if Path(place).is_file() else place
            )
        words, user = name.split("."), self._user(frame)
        parts = [*parts, *(getattr(sys.modules.get(name), "__all__", ()) if "*" in parts else ())]
        chain = [".".join(words[: count + 1]) for count in range(len(words))]
        for each in (*chain, *(f"{name}.{part}" for part in parts)):
            if file := getattr(sys.modules.get(each), "__file__", None):
                self._digests[file] = self._digests.get(file) or digest_file(Path(file))
                self._use(user, file)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _READS or event == "os.mkdir":
            flags = arguments[2] if event == "open" else os.O_WRONLY * (event == "os.mkdir")
            self._note_file(arguments[0], flags, event != "open", sys._getframe(1))
        elif event in ("subprocess.Popen", "os.system"):
            given = arguments[event != "os.system"]
            words = [*map(os.fsdecode, given if isinstance(given, list | tuple) else [given])]
            words += [part for word in words for part in word.split()]
            for word in filter(os.path.isfile, {shutil.which(word) or word for word in words}):
                if Path(word).resolve() != Path(sys.executable).resolve():
                    self._note_file(word, os.O_RDONLY, False, sys._getframe(1))

    def _note_file(self, given: Any, flags: int, is_folder: bool, frame: FrameType) -> None:
        is_path = isinstance(given, str | bytes | os.PathLike)
        if not is_path or (user := self._user(frame)) in (None, self._loading):
            return
        path = Path(_SQLITE_URI.sub(r"\1", os.fsdecode(given)))
        path = path if Path.cwd() == self._folder else path.absolute()
        file, full = str(path), path.absolute()
        is_search = is_folder and "importlib" in frame.f_globals.get("__name__", "")
        is_device = file == os.devnull or file.startswith(_NOT_FILES)
        if is_search or is_device or "__pycache__" in path.parts:
            return
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            if not path.is_dir():
                self._written.add(str(full))
            for changed in {file, str(path.parent)} & self._digests.keys():
                self._digests[changed] = UNSTEADY
        elif library := self._library(file):
            self._use(user if library != STANDARD else None, f"import {library}")
        elif file not in self._declared and not self._written & {*map(str, [full, *full.parents])}:
            is_new = path.exists() and self._job_began < path.stat().st_mtime <= time.time()
            is_unsteady = is_new or flags & os.O_RDWR or self._digests.get(file) == UNSTEADY
            self._digests[file] = UNSTEADY if is_unsteady else digest_file(path)
            self._use(user, file)
            (self._read_on_loading if self._loading else self._read_in_job).add(file)


@cache
def _resolved(entry: str, folder: Path) -> Path:
    return (folder / entry).resolve()


TRACE = Trace()
