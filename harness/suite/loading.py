"""Reads a suite file and applies a profile to it."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

from harness.api.errors import BadInput, suggest
from harness.api.validation import validate

from .plan import title_of
from .schema import MAX_FILE_BYTES, MAX_KEY_PARTS, ExperimentTable, SharedKeys, SuiteTable

SuiteSource: TypeAlias = str | os.PathLike[str]

# tomllib's time and memory grow with the square of the parts in a dotted key.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}", re.MULTILINE)


@dataclass(frozen=True)
class Suite:
    path: Path
    profile: str | None
    text: str
    description: str
    plugins: list[Path]
    experiments: dict[str, ExperimentTable]

    @property
    def folder(self) -> Path:
        return self.path.absolute().parent

    @property
    def title(self) -> str:
        return title_of(self.path.stem, self.profile)

    def where(self, experiment: str) -> str:
        return _where(self.path, self.profile, experiment)


def shipped_suites() -> dict[str, Path]:
    folder = Path(str(files("harness_suites")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_suite(
    source: SuiteSource,
    profile: str | None = None,
    only: Sequence[str] = (),
    seeds: int | None = None,
) -> Suite:
    """A suite by its path or its shipped name, cut down to what the command asks for."""
    path = find_suite(source)
    text, document = _parse(path)
    top = validate(SuiteTable, document, f"{path}: ")
    _check_choices(path, top, profile, only)
    if seeds is not None and seeds < 1:
        raise BadInput(f"--seeds: expected 1 or more, got {seeds}")
    shared = top.model_dump(include=set(SharedKeys.model_fields))
    experiments = {}
    for name, table in top.experiments.items():
        if not only or name in only:
            changes = _profiles(table).get(profile or "", {})
            changes = changes if isinstance(changes, dict) else {}
            merged = _merge(shared | table, changes) | ({"seeds": seeds} if seeds else {})
            where = _where(path, profile, name)
            experiments[name] = validate(ExperimentTable, merged, where)
    plugins = [path.parent / Path(plugin).expanduser() for plugin in top.plugins]
    for plugin in plugins:
        if not plugin.is_file():
            raise BadInput(f"{path}: plugins: there is no file {plugin}; correct the path")
    return Suite(path, profile, text, top.description, plugins, experiments)


def _where(path: Path, profile: str | None, experiment: str) -> str:
    return f"{path}{f' (profile {profile})' if profile else ''}: experiments.{experiment}"


def find_suite(source: SuiteSource) -> Path:
    path, shipped = Path(source).expanduser(), shipped_suites()
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return path
    if str(source) in shipped:
        return shipped[str(source)]
    nearby = [str(file) for file in path.parent.glob("*.toml")]
    raise BadInput(f"there is no suite {source}; {suggest(str(source), [*shipped, *nearby])}")


def _parse(path: Path) -> tuple[str, dict[str, Any]]:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise BadInput(
            f"{path}: {size:,} bytes is over the limit of {MAX_FILE_BYTES:,} for a suite; "
            "put large matrices in files of their own"
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
        if key := _LONG_KEY.search(text):
            line = text.count("\n", 0, key.start()) + 1
            raise ValueError(f"a key in line {line} is over the limit of {MAX_KEY_PARTS} parts")
        return text, tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: not UTF-8 text ({error.reason}); save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: not valid TOML: {error}") from None
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None


def _profiles(table: Mapping[str, Any]) -> Mapping[str, Any]:
    profiles = table.get("profiles")
    return profiles if isinstance(profiles, Mapping) else {}


def _check_choices(path: Path, top: SuiteTable, profile: str | None, only: Sequence[str]) -> None:
    profiles = {name for table in top.experiments.values() for name in _profiles(table)}
    if profile is not None and profile not in profiles:
        raise BadInput(f"{path}: unknown profile {profile!r}; {suggest(profile, profiles)}")
    for name in only:
        if name not in top.experiments:
            raise BadInput(f"{path}: unknown experiment {name!r}; {suggest(name, top.experiments)}")


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. Anything else, a list too, is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merge(merged[key], value) if both_tables else value
    return merged
