"""A plugin with its parameters, packed to run on a worker that shares no disk with us."""

import hashlib
import importlib
import socket
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import cloudpickle
import pydantic

from harness.api.errors import BadInput, Stopped
from harness.api.sources import find_sources, is_installed

from . import loaded
from .discovery import Plugin
from .files import import_file, prefer_folder
from .fingerprint import Fingerprint
from .identity import describe_code


@dataclass(frozen=True)
class File:
    """A file's content, with where it came from and the relative name that it needs."""

    origin: Path
    name: Path
    content: bytes

    @property
    def is_here(self) -> bool:
        return self.origin.is_file() and self.origin.read_bytes() == self.content

    def copy_to(self, folder: Path) -> Path:
        path = folder / self.name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.content)
        return path


@dataclass(frozen=True)
class Code:
    """A plugin's code: its identity, and the source of whatever is not installed."""

    name: str
    distribution: str | None
    modules: tuple[str, ...]
    packages: tuple[str, ...]
    """The plugin's own top-level packages, which count as its source even when installed."""
    module_digests: dict[str, str]
    parts: dict[str, str]
    """The digest or version of each file and dependency."""
    definition: str
    """The digest of the class itself."""
    sources: dict[str, File]
    file_module: str | None

    @classmethod
    def of(cls, plugin: Plugin) -> "Code":
        if plugin.file:
            prefer_folder(plugin.file.parent)
        fingerprint = Fingerprint(plugin.cls)
        registrar = {plugin.module} if plugin.distribution or plugin.file else set()
        modules = tuple(sorted(fingerprint.modules | registrar))
        bases = {base.__module__ for base in plugin.cls.__mro__} - sys.stdlib_module_names
        packages = tuple(name.partition(".")[0] for name in bases | registrar)
        found = find_sources(modules, packages)
        local = {
            name: File(path, Path(*path.parts[-_depth(name, path) :]), path.read_bytes())
            for name, path in found.files.items()
            if not plugin.distribution and not is_installed(path)
        }
        loaded.own_classes.update(fingerprint.classes)
        return cls(
            name=plugin.name,
            distribution=plugin.distribution,
            modules=modules,
            packages=packages,
            module_digests=loaded.remember(found),
            parts=describe_code(found, plugin.distribution),
            definition=fingerprint.digest,
            sources=local,
            file_module=plugin.module if plugin.file else None,
        )

    @cached_property
    def digest(self) -> str:
        return _digest(repr((self.definition, sorted(self.parts.values()))).encode())

    def install(self) -> None:
        """Make the code importable here, and refuse to go on if any of it differs."""
        loaded.forget_other_than(self.module_digests)
        if self.digest in loaded.verified:
            return
        self._place_sources()
        found = find_sources(self.modules, self.packages)
        here = describe_code(found, self.distribution)
        if sorted(here.values()) != sorted(self.parts.values()):
            names = [name for name in self.parts | here if here.get(name) != self.parts.get(name)]
            refuse_worker(f"{', '.join(names)} of the plugin {self.name!r}")
        loaded.remember(found)
        loaded.verified.add(self.digest)

    def _place_sources(self) -> None:
        in_place = all(file.is_here for file in self.sources.values())
        paths = {
            name: file.origin if in_place else file.copy_to(_scratch() / self.digest)
            for name, file in self.sources.items()
        }
        for name, path in paths.items():
            root = path.parents[len(self.sources[name].name.parts) - 1]
            if not in_place and sys.path[0] != str(root):
                sys.path.insert(0, str(root))
            prefer_folder(root)
        importlib.invalidate_caches()
        if self.file_module in paths:
            import_file(paths[self.file_module])


@dataclass(frozen=True)
class Parcel:
    """A plugin's code with one choice of its parameters, and the input files that they name."""

    code: Code
    values: dict[str, Any]
    """The parameters as JSON. An input file appears under its name in `inputs`."""
    inputs: tuple[File, ...]
    payload: bytes

    @classmethod
    def pack(cls, plugin: Plugin, code: Code, params: pydantic.BaseModel) -> "Parcel":
        inputs: list[File] = []

        def collect(path: Path) -> Path:
            name = Path("inputs", f"{plugin.kind}-{len(inputs)}{path.suffix.lower()}")
            inputs.append(File(path, name, path.read_bytes()))
            return name

        portable = _replace_paths(params, collect)
        try:
            payload = cloudpickle.dumps((plugin.cls, portable))
        except Exception as error:
            raise BadInput(
                f"the class of {plugin.name!r} cannot be sent to a worker ({error}); "
                "move it into a file and give that as a plugin"
            ) from None
        values = portable.model_dump(mode="json", by_alias=True, fallback=repr)
        return cls(code, values, tuple(inputs), payload)

    @cached_property
    def contents(self) -> dict[str, str]:
        """The digest of each thing besides the parameters, by the name that a user knows."""
        inputs = {file.origin.name: _digest(file.content) for file in self.inputs}
        return {"its class": self.code.definition[:16], **self.code.parts, **inputs}

    @cached_property
    def digest(self) -> str:
        return _digest(
            " ".join([self.code.digest, *(_digest(f.content) for f in self.inputs)]).encode()
        )

    def unpack(self) -> tuple[Any, Any]:
        """The class and its parameters, ready to use in this process."""
        self.code.install()
        cls, params = cloudpickle.loads(self.payload)
        paths = {
            file.name: file.origin if file.is_here else file.copy_to(_scratch() / self.digest)
            for file in self.inputs
        }
        return cls, _replace_paths(params, paths.__getitem__) if paths else params


def refuse_worker(difference: str) -> None:
    raise Stopped(
        f"the worker on {socket.gethostname()} was refused because its code differs: "
        f"{difference}. Install the same versions everywhere and restart the workers"
    )


def _replace_paths(value: Any, replace: Callable[[Path], Path]) -> Any:
    if isinstance(value, Path):
        return replace(value)
    if isinstance(value, pydantic.BaseModel):
        return value.model_copy(update=_replace_paths(dict(value), replace))
    if isinstance(value, Mapping):
        return {key: _replace_paths(item, replace) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_replace_paths(item, replace) for item in value)
    return value


def _depth(module: str, path: Path) -> int:
    return module.count(".") + 1 + (path.stem == "__init__")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="harness-")


def _scratch() -> Path:
    return Path(_scratch_folder().name)
