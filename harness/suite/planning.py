"""Expands a suite's sweeps into a plan of runs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from harness.api.errors import BadInput
from harness.registry import Registry

from . import plan as manifest
from .additions import Addition
from .draft import Cell, Experiment, Method, Plan
from .loading import Suite
from .resolving import Choice, Resolver
from .runs import Recipe
from .schema import MAX_RUNS, MAX_WEIGHTS, ExperimentTable, Sweep


def make_plan(suite: Suite, registry: Registry, additions: Sequence[Addition] = ()) -> Plan:
    """Everything that the suite will run, or `BadInput` if any of it is wrong."""
    _check_run_count(suite, len(additions))
    resolver = Resolver(registry)
    added = [_added_method(resolver, addition) for addition in additions]
    plan = Plan(suite, [])
    for name, table in suite.experiments.items():
        planner = _Planner(resolver, table, suite.where(name), suite.folder)
        experiment = planner.expand(name, added, plan.notes)
        plan.experiments.append(experiment)
        for cell in experiment.cells:
            if cell.method.encoding.plugin.cls.uses_target and not cell.facts.has_target:
                task = table.task.plugin
                plan.decline(cell, f"it needs a task with a target, and {task!r} has none")
    plan.check_claims()
    return plan


def _combinations(sweep: Sweep) -> Iterator[dict[str, Any]]:
    return (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))


def _size(sweep: Sweep) -> int:
    return math.prod(map(len, sweep.values()))


def _check_run_count(suite: Suite, added: int) -> None:
    runs = sum(
        table.seeds
        * _size(table.sweep)
        * (added + sum(_size(method.sweep) for method in table.methods.values()))
        for table in suite.experiments.values()
    )
    if runs > MAX_RUNS:
        raise BadInput(
            f"{suite.path}: {runs:,} runs is over the limit of {MAX_RUNS:,} for one command; "
            "lower seeds, shorten a sweep, or run one experiment at a time with --only"
        )


def _added_method(resolver: Resolver, addition: Addition) -> Method:
    where = f"--add {addition.name}"
    plugin = resolver.plugin("encoding", addition.name, "--add")
    choice = resolver.choose(plugin, {where: addition.params}, Path.cwd())
    return Method(_sweep_label(addition.name, choice, addition.params), choice, {}, where, True)


def _sweep_label(label: str, choice: Choice, values: Mapping[str, Any]) -> str:
    return f"{label}[{choice.label(values)}]" if values else label


def _refuse_repeats(labels: Sequence[str], where: str) -> None:
    seen: set[str] = set()
    for label in labels:
        if label in seen:
            raise BadInput(f"{where}: {label} appears twice; remove one")
        seen.add(label)


@dataclass
class _Planner:
    """Expands one experiment."""

    resolver: Resolver
    table: ExperimentTable
    where: str
    folder: Path

    def expand(self, name: str, added: Sequence[Method], notes: list[str]) -> Experiment:
        self.resolver.plugin("task", self.table.task.plugin, f"{self.where}.task.plugin")
        methods = list(self._methods())
        _refuse_repeats([method.label for method in methods], f"{self.where}.methods")
        for method in added:
            if any(method.label == other.label for other in methods):
                notes.append(f"{method.label} is not added to {name}, which has it already")
            else:
                methods.append(method)
        if not methods:
            raise BadInput(f"{self.where}.methods: there are none; give one, or use --add")
        points, cells = [], []
        for values in _combinations(self.table.sweep):
            row = [self._task(method, values) for method in methods]
            points.append(manifest.Point(label=row[0].label(values), values=row[0].values(values)))
            for method, task in zip(methods, row, strict=True):
                cells.append(self._cell(name, method, task, points[-1].label, values))
        _refuse_repeats([point.label for point in points], f"{self.where}.sweep")
        return Experiment(name, self.table, points, cells)

    def _methods(self) -> Iterator[Method]:
        for label, table in self.table.methods.items():
            where = f"{self.where}.methods.{label}"
            plugin = self.resolver.plugin("encoding", table.plugin, f"{where}.plugin")
            if swept := table.task.keys() & self.table.sweep.keys():
                raise BadInput(f"{where}.task.{min(swept)}: the experiment sweeps it; remove one")
            for values in _combinations(table.sweep):
                layers = {where: table.params, f"{where}.sweep": values}
                choice = self.resolver.choose(plugin, layers, self.folder)
                yield Method(_sweep_label(label, choice, values), choice, table.task, where)

    def _task(self, method: Method, point: Mapping[str, Any], **transfer: Any) -> Choice:
        layers = {
            f"{self.where}.task": self.table.task.params,
            f"{self.where}.sweep": point,
            f"{method.where}.task": method.task,
            f"{self.where}.transfer": transfer,
        }
        plugin = self.resolver.plugin("task", self.table.task.plugin, self.where)
        return self.resolver.choose(plugin, layers, self.folder)

    def _cell(
        self, name: str, method: Method, task: Choice, point: str, values: Mapping[str, Any]
    ) -> Cell:
        table = self.table
        self._check_size(task, table.population, f"{self.where}.task")
        transfers = {}
        for changes in _combinations(table.transfer) if table.transfer else ():
            other = self._task(method, values, **changes)
            self._check_size(other, 1, f"{self.where}.transfer")
            transfers[other.label(changes).replace("=", "_").replace(",", "_")] = other.parcel
        recipe = Recipe(
            method.encoding.parcel, task.parcel, table.population, table.generations, transfers
        )
        facts = self.resolver.facts(task, table.seed_range, self.where)
        return Cell(name, method, point, recipe, facts)

    def _check_size(self, task: Choice, population: int, where: str) -> None:
        connections = self.resolver.facts(task, self.table.seed_range, where).connections or 0
        if population * connections > MAX_WEIGHTS:
            raise BadInput(
                f"{where}: a population of {population:,} × {connections:,} connections is over "
                f"the limit of {MAX_WEIGHTS:,} weights; lower the population or the task's size"
            )
