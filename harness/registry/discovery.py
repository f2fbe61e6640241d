"""The pluggy host: collects plugins from entry points, files, modules and classes."""

import inspect
import os
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypeAlias

import pluggy

from harness.api import hooks
from harness.api.encoding import Encoding
from harness.api.errors import BadInput, suggest
from harness.api.optimizer import Optimizer
from harness.api.params import Params
from harness.api.task import Task

from .files import forget_edited, import_file, watching_for_edits

Kind: TypeAlias = Literal["encoding", "optimizer", "task"]
Source: TypeAlias = str | os.PathLike[str] | ModuleType | type | Mapping[str, type]
"""A file, a module with hooks, a class (named as it is), or classes by name."""

DISTRIBUTION = "encoding-harness"
BASES: dict[Kind, type] = {"encoding": Encoding, "optimizer": Optimizer, "task": Task}
HOOKS: dict[str, Kind] = {f"harness_{kind}s": kind for kind in BASES}
RESERVED_PARAMETERS = {"plugin", "task", "sweep"}
RESERVED_FOR_ENCODINGS = {"scramble", "tune"}


@dataclass(frozen=True)
class Plugin:
    """One encoding, optimiser or task, and where it comes from."""

    module: str
    """The module that registered it."""
    distribution: str | None = None
    file: Path | None = None
    kind: Kind = "encoding"
    name: str = ""
    cls: Any = None

    @property
    def origin(self) -> str:
        return str(self.distribution or self.file or self.module)


class Registry:
    """Every installed plugin, and any others that are given."""

    def __init__(self, sources: Source | Sequence[Source] = ()) -> None:
        self.plugins: dict[Kind, dict[str, Plugin]] = {kind: {} for kind in BASES}
        self.failures: list[str] = []
        """A line for each plugin that could not be imported."""
        self.built_in: set[str] = set()
        """The top-level packages of the harness's own plugins."""
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        self._registrars: dict[object, Plugin] = {}
        forget_edited()
        name_of = cache(attrgetter("name"))  # it parses a file
        # pluggy's own loader stops at the first failure, and skips a repeated name in silence.
        for entry in sorted(entry_points(group=hooks.PROJECT), key=lambda entry: entry.value):
            registrar = Plugin(entry.module, name_of(entry.dist) if entry.dist else None)
            package = entry.module.partition(".")[0]
            self.built_in |= {package} if registrar.distribution == DISTRIBUTION else set()
            with nullcontext() if package in self.built_in else watching_for_edits(package):
                self._register(entry.load, registrar)
        for source in sources if isinstance(sources, list | tuple) else [sources]:
            self._add(source)
        self._call_hooks()

    def get(self, kind: Kind, name: str | type, where: str = "") -> Plugin:
        if isinstance(name, type):
            return Plugin(name.__module__, kind=kind, name=name.__name__, cls=name)
        if name in self.plugins[kind]:
            return self.plugins[kind][name]
        message = f"unknown {kind} {name!r}; {suggest(name, self.plugins[kind])}"
        raise BadInput("\n".join([f"{where}: {message}" if where else message, *self.failures]))

    def _add(self, source: Any) -> None:
        if isinstance(source, ModuleType):
            self._register(lambda: source, Plugin(source.__name__))
        elif isinstance(source, type | Mapping):
            classes = source if isinstance(source, Mapping) else {source.__name__: source}
            for name, cls in classes.items():
                bases = getattr(cls, "__mro__", ())
                kind: Kind = next(
                    (kind for kind, base in BASES.items() if base in bases), "encoding"
                )
                self._keep(Plugin(getattr(cls, "__module__", ""), None, None, kind, name, cls))
        elif (path := Path(source).expanduser().resolve()).is_file():
            with watching_for_edits():
                self._register(partial(import_file, path), Plugin(path.stem, file=path))
        else:
            near = suggest(path.name, (file.name for file in path.parent.glob("*.py")))
            raise BadInput(f"there is no plugin file {path}; {near}")

    def _attempt(self, work: Callable[[], Any], registrar: Plugin) -> Any:
        """One plugin's failure is noted, and spares the others."""
        try:
            return work()
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            theirs = [f for f in frames if not re.search("importlib|harness.registry", f.filename)]
            place = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
            owner = f"{registrar.module} of " if registrar.distribution else ""
            cause = f"{type(error).__name__}: {error}{place}"
            self.failures.append(f"plugin {owner}{registrar.origin} failed to import: {cause}")
            return None

    def _register(self, load: Callable[[], Any], registrar: Plugin) -> None:
        if (module := self._attempt(load, registrar)) is None or self._manager.is_registered(
            module
        ):
            return
        self._registrars[module] = registrar
        try:
            self._manager.register(module, name=f"{id(module)}")
        except pluggy.PluginValidationError as error:
            raise BadInput(f"{registrar.origin}: hooks take no arguments: {error}") from error
        if not (callers := self._manager.get_hookcallers(module)):
            self.failures.append(
                f"plugin {registrar.origin} registers nothing; put @harness.hookimpl on a function "
                f"named {' or '.join(HOOKS)} that returns {{name: class}}"
            )
        for caller in callers or ():
            if caller.name not in HOOKS and not all(h.optionalhook for h in caller.get_hookimpls()):
                fix = suggest(caller.name, HOOKS)
                raise BadInput(f"{registrar.origin}: unknown hook {caller.name!r}; {fix}")

    def _call_hooks(self) -> None:
        """pluggy returns the results alone, so each hook notes where its classes come from."""
        origins: dict[int, Plugin] = {}

        def call(function: Callable[[], Any], registrar: Plugin) -> Any:
            classes = self._attempt(function, registrar)
            if classes and not isinstance(classes, Mapping):
                raise BadInput(f"{registrar.origin} returned {classes!r}; return {{name: class}}")
            origins.update({id(cls): registrar for cls in (classes or {}).values()})
            return classes or None

        for name, kind in HOOKS.items():
            caller = getattr(self._manager.hook, name)
            for hook in caller.get_hookimpls():
                if not (hook.wrapper or hook.hookwrapper):
                    hook.function = partial(call, hook.function, self._registrars[hook.plugin])
            for classes in reversed(caller()):
                for label, cls in classes.items():
                    origin = origins.get(id(cls)) or Plugin(getattr(cls, "__module__", ""))
                    self._keep(replace(origin, kind=kind, name=label, cls=cls))

    def _keep(self, plugin: Plugin) -> None:
        cls, base = plugin.cls, BASES[plugin.kind]
        where = f"{plugin.origin}: {plugin.kind} {plugin.name!r}"
        if base not in getattr(cls, "__mro__", ()):
            raise BadInput(f"{where} is {cls!r}; expected a subclass of harness.{base.__name__}")
        if inspect.isabstract(cls):
            missing = ", ".join(sorted(getattr(cls, "__abstractmethods__", ())))
            raise BadInput(f"{where} lacks a method; define {missing}")
        if Params not in getattr(cls.Params, "__mro__", ()):
            raise BadInput(f"{where}: its Params must be a subclass of harness.Params")
        reserved = RESERVED_PARAMETERS | (RESERVED_FOR_ENCODINGS if base is Encoding else set())
        if taken := reserved & cls.Params.model_fields.keys():
            raise BadInput(f"{where}: suites reserve the parameter name {min(taken)!r}; rename it")
        if (first := self.plugins[plugin.kind].setdefault(plugin.name, plugin)).cls is not cls:
            raise BadInput(
                f"the {plugin.kind} name {plugin.name!r} is registered by both {first.origin} "
                f"and {plugin.origin}; rename one of them"
            )
