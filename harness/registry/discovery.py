"""The pluggy host: collects encodings and tasks from entry points, files and classes."""

import inspect
import os
import re
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypeAlias

import pluggy

from harness.api import hooks
from harness.api.encoding import Encoding
from harness.api.errors import BadInput, suggest
from harness.api.optimizer import Optimizer
from harness.api.params import Params
from harness.api.sources import find_sources
from harness.api.task import Task

from . import loaded
from .files import import_file
from .identity import DISTRIBUTION

Kind: TypeAlias = Literal["encoding", "optimizer", "task"]
Source: TypeAlias = str | os.PathLike[str] | ModuleType | type | Mapping[str, type]
"""A file, a module with hooks, a class (named as it is), or classes by name."""

BASES: dict[Kind, type] = {"encoding": Encoding, "optimizer": Optimizer, "task": Task}
HOOKS: dict[str, Kind] = {f"harness_{kind}s": kind for kind in BASES}
RESERVED_PARAMETERS = {"plugin", "task", "sweep"}
_MACHINERY = r"importlib|harness.registry"


@dataclass(frozen=True)
class Plugin:
    """One encoding or task, and where it comes from."""

    kind: Kind
    name: str
    cls: Any
    module: str
    """The module that registered it."""
    distribution: str | None = None
    file: Path | None = None

    @property
    def origin(self) -> str:
        return str(self.distribution or self.file or self.module)


class Registry:
    """Every installed plugin, and any others that are given."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self.plugins: dict[Kind, dict[str, Plugin]] = {kind: {} for kind in BASES}
        self.failures: list[str] = []
        """A line for each plugin that could not be imported."""
        loaded.forget_edited()
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        # pluggy's own loader stops at the first failure, and skips a repeated name in silence.
        for entry in sorted(entry_points(group=hooks.PROJECT), key=lambda entry: entry.value):
            distribution = entry.dist.name if entry.dist else None
            try:
                module = entry.load()
            except (Exception, SystemExit) as error:
                self._note_failure(f"{entry.value} of {distribution}", error)
            else:
                self._add_module(module, distribution=distribution)
        for source in sources:
            self.add(source)

    def add(self, source: Source) -> None:
        if isinstance(source, ModuleType):
            self._add_module(source)
        elif isinstance(source, type):
            self.add({source.__name__: source})
        elif isinstance(source, Mapping):
            for name, cls in source.items():
                bases = getattr(cls, "__mro__", ())
                kind: Kind = next((k for k, base in BASES.items() if base in bases), "encoding")
                self._add_plugin(Plugin(kind, name, cls, getattr(cls, "__module__", "__main__")))
        else:
            self._add_file(Path(source).expanduser().resolve())

    def get(self, kind: Kind, name: str) -> Plugin:
        if name in self.plugins[kind]:
            return self.plugins[kind][name]
        message = f"unknown {kind} {name!r}; {suggest(name, self.plugins[kind])}"
        raise BadInput("\n".join([message, *self.failures]))

    def _note_failure(self, origin: str, error: BaseException) -> None:
        # The first frame is ours, and the import machinery's say nothing.
        frames = traceback.extract_tb(error.__traceback__)[1:]
        theirs = [frame for frame in frames if not re.search(_MACHINERY, frame.filename)]
        place = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
        cause = f"{type(error).__name__}: {error}{place}"
        self.failures.append(f"plugin {origin} failed to import: {cause}")

    def _add_file(self, path: Path) -> None:
        if not path.is_file():
            near = suggest(path.name, (file.name for file in path.parent.glob("*.py")))
            raise BadInput(f"there is no plugin file {path}; {near}")
        try:
            module = import_file(path)
        except (Exception, SystemExit) as error:
            self._note_failure(str(path), error)
        else:
            self._add_module(module, file=path)

    def _add_module(
        self, module: Any, distribution: str | None = None, file: Path | None = None
    ) -> None:
        if self._manager.is_registered(module):
            return
        name = getattr(module, "__module__", module.__name__)
        origin = file or name
        if distribution != DISTRIBUTION:
            loaded.remember(find_sources([name], [name.partition(".")[0]]))
        try:
            self._manager.register(module, name=f"{id(module)}")
        except pluggy.PluginValidationError as error:
            raise BadInput(f"{origin}: hooks take no arguments: {error}") from error
        callers = self._manager.get_hookcallers(module) or []
        if not callers:
            self.failures.append(
                f"plugin {origin} registers nothing; put @harness.hookimpl on a function named "
                f"{' or '.join(HOOKS)} that returns {{name: class}}"
            )
        for caller in callers:
            if caller.name not in HOOKS:
                fix = suggest(caller.name, HOOKS)
                raise BadInput(f"{origin}: unknown hook {caller.name!r}; {fix}")
            for hook in caller.get_hookimpls():
                if hook.plugin is module:
                    for label, cls in self._call(hook, f"{caller.name} of {origin}").items():
                        kind = HOOKS[caller.name]
                        self._add_plugin(Plugin(kind, label, cls, name, distribution, file))

    def _call(self, hook: pluggy.HookImpl, origin: str) -> Mapping[str, Any]:
        try:
            classes = hook.function() or {}
        except Exception as error:
            self._note_failure(origin, error)
            return {}
        if not isinstance(classes, Mapping):
            raise BadInput(f"{origin} returned {classes!r}; return a dict of {{name: class}}")
        return classes

    def _add_plugin(self, plugin: Plugin) -> None:
        _check_class(plugin)
        first = self.plugins[plugin.kind].setdefault(plugin.name, plugin)
        if first.cls is not plugin.cls:
            raise BadInput(
                f"the {plugin.kind} name {plugin.name!r} is registered by both {first.origin} "
                f"and {plugin.origin}; rename one of them"
            )


def _check_class(plugin: Plugin) -> None:
    cls, base = plugin.cls, BASES[plugin.kind]
    where = f"{plugin.origin}: {plugin.kind} {plugin.name!r}"
    if base not in getattr(cls, "__mro__", ()):
        raise BadInput(f"{where} is {cls!r}; expected a subclass of harness.{base.__name__}")
    if inspect.isabstract(cls):
        missing = ", ".join(sorted(getattr(cls, "__abstractmethods__", ())))
        raise BadInput(f"{where} lacks a method; define {missing}")
    if Params not in getattr(cls.Params, "__mro__", ()):
        raise BadInput(f"{where}: its Params must be a subclass of harness.Params")
    if reserved := RESERVED_PARAMETERS & cls.Params.model_fields.keys():
        raise BadInput(f"{where}: suites reserve the parameter name {min(reserved)!r}; rename it")
