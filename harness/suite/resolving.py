"""Checks names and parameters against the plugins, and packs them for workers."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.api.errors import BadInput
from harness.api.randomness import Stream
from harness.api.substrate import Substrate
from harness.api.task import Score
from harness.api.validation import validate
from harness.registry import Plugin, Registry
from harness.registry.discovery import Kind
from harness.registry.parcel import Code, Parcel

_ATTRIBUTES: dict[str, tuple[type, str]] = {
    "score": (Score, 'harness.Score("error", minimize=True)'),
    "substrate": (Substrate, "harness.Substrate([block, ...])"),
    "reference_lines": (Mapping, '{"name": level}, or leave it out'),
}


@dataclass(frozen=True)
class Choice:
    """A plugin with valid parameters."""

    plugin: Plugin
    params: Any
    parcel: Parcel
    given: Mapping[str, Any]

    def values(self, keys: Iterable[str]) -> dict[str, Any]:
        """Parameters as the plugin read them, so that `1` and `1.0` agree. Files stay as typed."""
        files = {str(file.name) for file in self.parcel.inputs}
        read = {key: self.parcel.values.get(key, self.given[key]) for key in keys}
        return {key: self.given[key] if str(v) in files else v for key, v in read.items()}

    def label(self, keys: Iterable[str]) -> str:
        return ",".join(
            f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for key, value in self.values(keys).items()
        )


@dataclass(frozen=True)
class TaskFacts:
    """What planning needs to know of a task's instance."""

    score: Score
    connections: int | None = None
    """None if the task raised an error, which its runs will then record."""
    has_target: bool = True
    reference_lines: tuple[tuple[str, float], ...] = ()


class Resolver:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._code: dict[Plugin, Code] = {}
        self._choices: dict[str, Choice] = {}
        self._facts: dict[tuple[int, range], TaskFacts] = {}

    def plugin(self, kind: Kind, name: str, where: str) -> Plugin:
        try:
            return self._registry.get(kind, name)
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None

    def choose(
        self, plugin: Plugin, layers: Mapping[str, Mapping[str, Any]], folder: Path
    ) -> Choice:
        """Validate layers of parameters, each under its place in the file. Later layers win."""
        given = {key: value for layer in layers.values() for key, value in layer.items()}
        memo = repr((plugin.kind, plugin.name, folder, sorted(given.items())))
        if memo not in self._choices:
            places = {key: where for where, layer in layers.items() for key in layer}
            params = validate(plugin.cls.Params, given, next(iter(layers)), folder, places)
            if plugin not in self._code:
                self._code[plugin] = Code.of(plugin)
            parcel = Parcel.pack(plugin, self._code[plugin], params)
            self._choices[memo] = Choice(plugin, params, parcel, given)
        return self._choices[memo]

    def facts(self, task: Choice, seeds: range, where: str) -> TaskFacts:
        """Those of the first instance that can be built."""
        if (id(task), seeds) not in self._facts:
            self._facts[id(task), seeds] = _inspect(task, seeds, where)
        return self._facts[id(task), seeds]


def _inspect(choice: Choice, seeds: range, where: str) -> TaskFacts:
    cls, name = choice.plugin.cls, choice.plugin.name
    for seed in seeds:
        try:
            task = cls(choice.params, Stream.INSTANCE.rng(seed))
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
        except Exception:
            continue
        for attribute, (kind, example) in _ATTRIBUTES.items():
            if not isinstance(found := getattr(task, attribute, None), kind):
                raise BadInput(
                    f"{where}: the {attribute} of the task {name!r} is {found!r:.60}; "
                    f"set {attribute} = {example}"
                )
        lines = tuple((line, float(level)) for line, level in task.reference_lines.items())
        return TaskFacts(task.score, task.substrate.size, task.target is not None, lines)
    # No run of it can finish, so nothing will be judged by this score.
    declared = getattr(cls, "score", None)
    return TaskFacts(declared if isinstance(declared, Score) else Score("score"))
