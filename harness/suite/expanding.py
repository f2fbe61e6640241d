"""Expands an experiment's sweeps into its methods, its points and a run of each at each."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from harness.api.errors import BadInput, suggest
from harness.api.validation import validate
from harness.registry import Registry
from harness.registry.choice import Choice, configure
from harness.registry.discovery import Kind

from .additions import Addition
from .claims import Complexity
from .documents import moved
from .loading import Suite, label_names
from .plan import Method, Point
from .runs import Recipe, Run
from .schema import MAX_RUNS, MAX_TRANSFERS, ExperimentTable, Sweep


class Expansion(NamedTuple):
    methods: dict[str, Method]
    points: list[Point]
    runs: list[Run]
    """The first seed of each method at each point."""
    complexity: Complexity | None


def check_counts(suite: Suite, added: int) -> None:
    """Refuse at once what would take long even to expand."""
    runs = transfers = 0
    for table in suite.experiments.values():
        methods = added + sum(_size(method.sweep) for method in table.methods.values())
        runs += table.seeds * _size(table.sweep) * methods
        tasks = len({repr(method.task) for method in table.methods.values()}) or 1
        transfers += _size(table.sweep) * tasks * _size(table.transfer) * bool(table.transfer)
    if runs > MAX_RUNS:
        raise BadInput(
            f"{suite.path}: {runs:,} runs is over the limit of {MAX_RUNS:,} for one command; "
            "lower seeds, shorten a sweep, or run one experiment at a time with --only"
        )
    if transfers > MAX_TRANSFERS:
        raise BadInput(
            f"{suite.path}: transfer: {transfers:,} tasks to transfer to is over the limit of "
            f"{MAX_TRANSFERS:,} for one command; shorten the lists"
        )


@dataclass
class Expander:
    suite: Suite
    registry: Registry
    additions: Sequence[Addition]

    def __post_init__(self) -> None:
        self.notes: list[str] = []
        self.labels: set[str] = set()
        self._choices: dict[str, Choice] = {}

    def expand(self, name: str) -> Expansion:
        table, where = self.suite.experiments[name], self.suite.where(name)
        self.registry.get("task", table.task.plugin, f"{where}.task.plugin")
        methods = list(self._methods(table, where))
        _refuse_repeats([method.label for method, _ in methods], f"{where}.methods")
        for label in table.variants.keys() - {method.label for method, _ in methods}:
            if not self.suite.profile:  # which may have replaced the sweep
                fix = suggest(label, [method.label for method, _ in methods])
                raise BadInput(
                    f"{where}.methods: {label!r} has no plugin, and is in no sweep; {fix}"
                )
        for method, choice in (self._added(addition, table) for addition in self.additions):
            if any(method.label == other.label for other, _ in methods):
                self.notes.append(f"{method.label} is not added to {name}, which has it already")
            else:
                methods.append((method, choice))
        self.labels |= {name for method, _ in methods for name in label_names(method.label)}
        methods = [each for each in methods if not self.suite.leaves_out(each[0].label)]
        if not methods:
            raise BadInput(f"{where}.methods: there are none; give one, or use --add")
        points, runs = [], []
        for swept in _combinations(table.sweep):
            recipes = [self._recipe(table, where, *each, swept) for each in methods]
            values = _as_read(recipes[0].task, swept)
            points.append(Point(label=_label(values), values=values))
            for (method, _), recipe in zip(methods, recipes, strict=True):
                labels = name, method.label, points[-1].label
                runs.append(Run(recipe, table.first_seed, *labels, time_limit=table.time_limit))
        _refuse_repeats([point.label for point in points], f"{where}.sweep")
        classes = (self.registry.get("encoding", method.plugin).cls for method, _ in methods)
        usual = next(
            (
                validate(Complexity, c.complexity, where)
                for c in classes
                if isinstance(c.complexity, Mapping)
            ),
            None,
        )
        by_label = {method.label: method for method, _ in methods}
        return Expansion(by_label, points, runs, table.complexity or usual)

    def _choose(
        self, kind: Kind, name: str, layers: Mapping[str, Mapping[str, Any]], folder: Path
    ) -> Choice:
        given = {key: value for layer in layers.values() for key, value in layer.items()}
        memo = repr((kind, name, folder, sorted(given.items())))
        if memo not in self._choices:
            plugin = self.registry.get(kind, name, f"{next(iter(layers))}.plugin")
            configured = configure(self.registry, plugin, layers, folder)
            self._choices[memo] = Choice.of(configured)
        return self._choices[memo]

    def _methods(self, table: ExperimentTable, where: str) -> Iterator[tuple[Method, Choice]]:
        for name, given in table.methods.items():
            place, folder = f"{where}.methods.{name}", self.suite.folder
            if both := given.task.keys() & table.sweep.keys():
                raise BadInput(f"{place}.task.{min(both)}: the experiment sweeps it; remove one")
            for swept in _combinations(given.sweep):
                layers = {place: given.params, f"{place}.sweep": swept}
                choice = self._choose("encoding", given.plugin, layers, folder)
                label = _sweep_label(name, _as_read(choice, swept))
                layers[f'{where}.methods."{label}"'] = own = table.variants.get(label, {})
                choice = self._choose("encoding", given.plugin, layers, folder)
                whole = given.model_dump(exclude={"sweep"}, exclude_unset=True) | swept | own
                tuned = table.tuning.parameters.get(label, []) if table.tuning else []
                shown = {key: (choice.values | whole).get(key) for key in (*swept, *tuned)}
                scramble = table.scramble if given.scramble is None else given.scramble
                rest = {"task": given.task, "where": place, "table": whole, "scramble": scramble}
                yield _method(label, choice, shown, **rest), choice

    def _added(self, addition: Addition, table: ExperimentTable) -> tuple[Method, Choice]:
        name, given, where = addition.name, addition.params, f"--add {addition.name}"
        self.registry.get("encoding", name, "--add")
        choice = self._choose("encoding", name, {where: given}, Path.cwd())
        whole = {"plugin": name, **moved(dict(given), Path.cwd(), self.suite.folder)}
        rest = {"task": {}, "where": where, "table": whole, "scramble": table.scramble}
        label = _sweep_label(name, _as_read(choice, given))
        return _method(label, choice, given, added=True, **rest), choice

    def _recipe(
        self, table: ExperimentTable, where: str, method: Method, encoding: Choice, swept: Any
    ) -> Recipe:
        def task(transfer: Mapping[str, Any]) -> Choice:
            layers = {
                f"{where}.task": table.task.params,
                f"{where}.sweep": swept,
                f"{method.where}.task": method.task,
                f"{where}.transfer": transfer,
            }
            return self._choose("task", table.task.plugin, layers, self.suite.folder)

        own, transfers = task({}), {}
        for changes in _combinations(table.transfer) if table.transfer else ():
            label = _label(_as_read(other := task(changes), changes))
            transfers[label.replace("=", "_").replace(",", "_")] = other
        budget = table.population, table.generations
        return Recipe(encoding, own, *budget, transfers, method.scramble)


def _method(label: str, choice: Choice, shown: Mapping[str, Any], **rest: Any) -> Method:
    facts = {"plugin": choice.name, "params": choice.values, "uses_target": choice.uses_target}
    return Method(label=label, swept=_as_read(choice, shown), **facts | rest)


def _sweep_label(name: str, values: Mapping[str, Any]) -> str:
    return f"{name}[{_label(values)}]" if values else name


def _as_read(choice: Choice, given: Mapping[str, Any]) -> dict[str, Any]:
    """So that `1` and `1.0` agree. Files and optimisers stay as they were typed."""
    read = {key: choice.values.get(key, value) for key, value in given.items()}
    return {
        key: given[key]
        if key == "optimizer" or any(file.name.stem in str(value) for file in choice.files)
        else value
        for key, value in read.items()
    }


def _label(values: Mapping[str, Any]) -> str:
    return ",".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in values.items()
    )


def _combinations(sweep: Sweep) -> Iterator[dict[str, Any]]:
    return (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))


def _size(sweep: Sweep) -> int:
    return math.prod(map(len, sweep.values()))


def _refuse_repeats(labels: Sequence[str], where: str) -> None:
    seen: set[str] = set()
    for label in labels:
        if label in seen:
            raise BadInput(f"{where}: {label} appears twice; remove one")
        seen.add(label)
