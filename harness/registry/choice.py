"""A plugin with valid parameters, in a form that can be sent to a worker on any machine."""

import importlib
import os
import pickle
import re
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness.api.errors import BadInput
from harness.api.params import replace_paths
from harness.api.validation import validate
from harness.api.vector import DEFAULT_OPTIMIZER, VectorEncoding

from . import libraries, pickling
from .discovery import Plugin, Registry
from .files import import_file, prefer_folder
from .inputs import digest_bytes, digest_file, locate

Sources = Mapping[str, bytes]
"""The content of a plugin's own files, by their names as inputs."""
scratch: list[Path] = []
"""In a worker, its temporary folder."""
_homes: dict[str, Path] = {}
_loaded: set[str] = set()


class Configured(NamedTuple):
    """A plugin with its parameters and, for a `VectorEncoding`, its optimiser."""

    plugin: Plugin
    params: Any
    optimizer: "Configured | None" = None


def configure(
    registry: Registry, plugin: Plugin, layers: Mapping[str, Mapping[str, Any]], folder: Path
) -> Configured:
    """Validate layers of parameters, each under the place where it was given. Later layers win."""
    cls, where = plugin.cls, next(iter(layers))
    given = {key: value for layer in layers.values() for key, value in layer.items()}
    places = {key: place for place, layer in layers.items() for key in layer}
    if plugin.kind != "encoding" or "optimizer" in cls.Params.model_fields:
        return Configured(plugin, validate(cls.Params, given, where, folder, places))
    chosen = given.pop("optimizer", None)
    params = validate(cls.Params, given, where, folder, places)
    where = f"{places.get('optimizer', where)}.optimizer"
    if not issubclass(cls, VectorEncoding):
        if chosen is not None:
            vectors = (n for n, p in registry.plugins["encoding"].items() if _is_vector(p))
            raise BadInput(
                f"{where}: {plugin.name!r} has its own search; remove `optimizer`, or give it to "
                f"an encoding that is a vector ({', '.join(sorted(vectors))})"
            )
        return Configured(plugin, params)
    table = dict(chosen) if isinstance(chosen, Mapping) else {"plugin": chosen}
    name = DEFAULT_OPTIMIZER if chosen is None else table.get("plugin")
    if not isinstance(name, str | type):
        raise BadInput(f'{where}: expected a name, or {{ plugin = "NAME", ... }}, got {chosen!r}')
    optimizer = registry.get("optimizer", name, where)
    table = cls.optimizer_settings(params, optimizer.cls) | table
    del table["plugin"]
    return Configured(plugin, params, configure(registry, optimizer, {where: table}, folder))


def _is_vector(plugin: Plugin) -> bool:
    return issubclass(plugin.cls, VectorEncoding)


@dataclass(frozen=True)
class InputFile:
    """The file of a `Path` parameter."""

    origin: Path
    name: Path
    """What it is called in the parameters' values, and in a champion's export."""
    content: bytes
    digest: str

    def place(self) -> Path:
        """A path to this content on this machine."""
        if digest_file(self.origin) == self.digest:
            return self.origin
        return _write(scratch[0] / self.digest / self.origin.name, self.content)


@dataclass(frozen=True)
class Choice:
    """A class that a worker can import is sent by name. Any other is sent as it is in memory."""

    kind: str
    name: str
    module: str | None
    """The module that registers it, if it is installed or a file."""
    file: Path | None
    home: Path
    """The folder in which its neighbours are."""
    definition: str
    """A digest of what is sent of the class."""
    code: str
    """The same for all choices of one plugin."""
    values: dict[str, Any]
    """The parameters as JSON."""
    given: tuple[str, ...]
    """The names of those that were not left to their defaults."""
    params_digest: str
    files: tuple[InputFile, ...]
    pickled: bytes
    uses_target: bool
    optimizer: "Choice | None"

    @classmethod
    def of(cls, configured: Configured) -> "Choice":
        plugin, files = configured.plugin, list[InputFile]()

        def collect(path: Path) -> Path:
            name = Path("inputs", f"{plugin.kind}-{len(files)}{path.suffix.lower()}")
            content = path.read_bytes()
            files.append(InputFile(path, name, content, digest_bytes(content, path.name)))
            return name

        params = replace_paths(configured.params, collect)
        home, module = _home(plugin), sys.modules.get(plugin.cls.__module__)
        is_registered = bool(plugin.distribution or plugin.file)
        try:
            with (
                nullcontext()
                if is_registered or _is_findable(module, home)
                else pickling.by_value(module)
            ):
                is_named = is_registered and pickling.is_by_name(plugin.cls)
                pickled = pickling.dumps((plugin.cls, params))
                digests = pickling.digest(plugin.cls), pickling.digest(dict(params))
        except Exception as error:
            raise BadInput(
                f"the class of {plugin.name!r} cannot be sent to a worker ({error}); "
                "move it into a file and give that as a plugin"
            ) from None
        values = _as_json(params)
        optimizer = configured.optimizer and cls.of(configured.optimizer)
        if optimizer:
            values["optimizer"] = {"plugin": optimizer.name, **optimizer.values}
        return cls(
            plugin.kind,
            plugin.name,
            plugin.module if is_registered else None,
            plugin.file,
            home,
            f"{plugin.module}:{plugin.cls.__qualname__}" if is_named else digests[0],
            f"{plugin.kind} {plugin.name} {home} {digests[0]}",
            values,
            tuple(_as_json(params, only_given=True)),
            digests[1],
            tuple(files),
            pickled,
            getattr(plugin.cls, "uses_target", False),
            optimizer,
        )

    @property
    def package(self) -> str | None:
        """Its top-level module, if it is installed."""
        return self.module.partition(".")[0] if self.module and not self.file else None

    @property
    def marks(self) -> dict[str, str]:
        """The inputs that are known without looking at any file."""
        return {"its class": self.definition, "its folder": digest_bytes(os.fsencode(self.home))}

    def settle(self, sources: Sources) -> Path:
        """Make its files importable here as the coordinator has them. Returns their home."""
        if self.code not in _homes or (sources and self.code not in _loaded):
            place = libraries.find(self.package) if self.package else None
            home = _homes[self.code] = place.parent if place else self.home
            here = {name: locate(name, home) for name in sources}
            here |= {self.file.name: self.file} if self.file else {}
            if any(digest_file(here[n]) != digest_bytes(c, n) for n, c in sources.items()):
                home = _homes[self.code] = scratch[0] / digest_bytes(self.code.encode())
                for name, content in sources.items():
                    _write(home / name, content)
                sys.path.insert(0, str(home))
                importlib.invalidate_caches()
        return _homes[self.code]

    def load(self) -> tuple[Any, Any]:
        """The class and its parameters, ready to use in this process."""
        home = self.settle({})
        if self.file or not self.module:
            prefer_folder(home)
        if self.module and self.code not in _loaded:
            if self.file:
                import_file(home / self.file.name)
            else:
                importlib.import_module(self.module)
        _loaded.add(self.code)
        cls, params = pickle.loads(self.pickled)
        paths = {file.name: file.place() for file in self.files}
        return cls, replace_paths(params, paths.__getitem__) if paths else params


def _as_json(params: Any, only_given: bool = False) -> dict[str, Any]:
    def settled(given: Any, dumped: Any) -> Any:
        """A set has another order in each process, and a path another form on Windows."""
        if isinstance(given, Path) and dumped == str(given):
            return given.as_posix()
        if isinstance(given, set | frozenset):
            return sorted(dumped, key=repr)
        if isinstance(given, dict) and isinstance(dumped, dict):
            return dict(zip(dumped, map(settled, given.values(), dumped.values()), strict=False))
        is_list = isinstance(given, list | tuple) and isinstance(dumped, list)
        return (
            list(map(settled, given, dumped)) if is_list and len(given) == len(dumped) else dumped
        )

    options = {"by_alias": True, "fallback": lambda item: re.sub(r" at 0x\w+", "", repr(item))}
    options["exclude_unset"] = only_given
    return dict(settled(params.model_dump(**options), params.model_dump(mode="json", **options)))


def _is_findable(module: Any, home: Path) -> bool:
    """False for a module that was loaded from a file under a name that no import would find."""
    if not (file := getattr(module, "__file__", None)) or module.__name__ == "__main__":
        return True
    stem = module.__name__.replace(".", "/")
    return Path(file) in (locate(f"{stem}.py", home), locate(f"{stem}/__init__.py", home)) or bool(
        libraries.library_of(file)
    )


def _home(plugin: Plugin) -> Path:
    top = sys.modules.get(plugin.module.partition(".")[0])
    place = plugin.file or [*getattr(top, "__path__", ()), getattr(top, "__file__", None)][0]
    return Path(place).absolute().parent if place else Path.cwd()


def _write(path: Path, content: bytes) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return path
