"""From a suite's document to its validated tables, with a profile and the options applied."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import tomli_w

from harness.api.errors import BadInput, suggest
from harness.api.validation import validate

from .documents import Document, extended, find_suite, from_python, merge, read
from .plan import title_of
from .schema import SHARED_KEYS, ExperimentTable, SuiteTable

SuiteSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
"""A file, a shipped suite's name, or a dict with a file's keys and perhaps a `name`."""


@dataclass(frozen=True)
class Suite:
    path: Path
    """For a dict, a name in the working folder that is no file."""
    name: str
    profile: str | None
    text: str
    description: str
    plugins: list[Path | type]
    experiments: dict[str, ExperimentTable]
    given: str
    """As the command names it."""
    files: list[Path]
    """Its own and those that it extends, resolved."""
    published: Path | None
    """The file with results that need not be made here."""
    without: tuple[str, ...] = ()
    """The labels of methods to leave out."""

    @property
    def folder(self) -> Path:
        return self.path.absolute().parent

    @property
    def title(self) -> str:
        return title_of(self.name, self.profile)

    def where(self, experiment: str) -> str:
        return _where(self.path, self.profile, experiment)

    def leaves_out(self, label: object) -> bool:
        return isinstance(label, str) and not {*label_names(label)}.isdisjoint(self.without)


def label_names(label: str) -> tuple[str, str]:
    """A method of a sweep goes by its own label and by the sweep's."""
    return label, label.partition("[")[0]


def name_of_dict(source: Mapping[str, Any]) -> str:
    name = source.get("name", "python")
    if not isinstance(name, str) or not name.strip(".") or set(name) & set("/\\@\0"):
        raise BadInput(f"name: expected text with no /, \\ or @, got {name!r:.80}")
    return name


def load_suite(
    source: SuiteSource,
    profile: str | None = None,
    only: Sequence[str] = (),
    without: Sequence[str] = (),
    **budget: int | None,
) -> Suite:
    """A suite as the command asks for it. `budget` replaces `seeds`, `population` and so on."""
    classes: list[type] = []
    if isinstance(source, Mapping):
        path, document = Path(name := name_of_dict(source)), from_python(source, classes)
        document.pop("name", None)
        text = None
    else:
        path = find_suite(source)
        name, (text, document) = path.stem, read(path)
    files = [] if text is None else [path.resolve()]
    whole = extended(document, path, files)
    top = validate(SuiteTable, whole, f"{path}: ")
    tables = {label: _with_shared(whole, table) for label, table in top.experiments.items()}
    _check_choices(path, tables, profile, only)
    budget = {key: value for key, value in budget.items() if value is not None}
    for key, value in budget.items():
        if not isinstance(value, int) or value < 1:
            raise BadInput(f"--{key}: expected 1 or more, got {value}")
    experiments = {}
    for label, table in tables.items():
        if not only or label in only:
            changes = _profiles(table).get(profile or "", {})
            merged = merge(table, changes if isinstance(changes, dict) else {}) | budget
            experiments[label] = validate(ExperimentTable, merged, _where(path, profile, label))
    plugins = [_beside(path, "plugins", plugin) for plugin in top.plugins]
    published = _beside(path, "published", top.published) if top.published else None
    if text is None or "extends" in document:  # so that a report shows all that was run
        flat = {
            key: value for key, value in whole.items() if key not in (*SHARED_KEYS, "published")
        }
        text = tomli_w.dumps(json.loads(json.dumps(flat | {"experiments": tables}, default=repr)))
    found: list[Path | type] = [*plugins, *classes]
    given = name if isinstance(source, Mapping) else str(source)
    origin = given, files if not isinstance(source, Mapping) else [], published, tuple(without)
    return Suite(path, name, profile, text, top.description, found, experiments, *origin)


def _beside(suite: Path, key: str, given: str) -> Path:
    if not (path := suite.parent / Path(given).expanduser()).is_file():
        raise BadInput(f"{suite}: {key}: there is no file {path}; correct the path")
    return path


def _with_shared(document: Document, table: Document) -> Document:
    shared = {key: document[key] for key in SHARED_KEYS if key in document}
    if not (table := dict(table)).pop("shares_methods"):
        shared.pop("methods", None)
    return merge(shared, table)


def _where(path: Path, profile: str | None, experiment: str) -> str:
    return f"{path}{f' (profile {profile})' if profile else ''}: experiments.{experiment}"


def _profiles(table: Mapping[str, Any]) -> Mapping[str, Any]:
    profiles = table.get("profiles")
    return profiles if isinstance(profiles, Mapping) else {}


def _check_choices(
    path: Path, tables: Mapping[str, Document], profile: str | None, only: Sequence[str]
) -> None:
    profiles = {name for table in tables.values() for name in _profiles(table)}
    if profile is not None and profile not in profiles:
        raise BadInput(f"{path}: unknown profile {profile!r}; {suggest(profile, profiles)}")
    for name in only:
        if name not in tables:
            raise BadInput(f"{path}: unknown experiment {name!r}; {suggest(name, tables)}")
