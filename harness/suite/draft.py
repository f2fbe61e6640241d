"""A validated suite: its cells, its runs in order, and its manifest."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from harness.api.errors import BadInput

from . import plan as manifest
from .claim_checks import check_claims
from .loading import Suite
from .resolving import Choice, TaskFacts
from .runs import Recipe, Run
from .schema import ExperimentTable


@dataclass(frozen=True)
class Method:
    label: str
    encoding: Choice
    task: Mapping[str, Any]
    where: str
    added: bool = False

    def record(self) -> manifest.Method:
        plugin = self.encoding.plugin
        return manifest.Method(
            label=self.label,
            plugin=plugin.name,
            params=self.encoding.parcel.values,
            task=dict(self.task),
            uses_target=plugin.cls.uses_target,
        )


@dataclass(frozen=True)
class Cell:
    """One method at one sweep point."""

    experiment: str
    method: Method
    point: str
    recipe: Recipe
    facts: TaskFacts


@dataclass
class Experiment:
    name: str
    table: ExperimentTable
    points: list[manifest.Point]
    cells: list[Cell]

    @property
    def seeds(self) -> range:
        return self.table.seed_range

    def run(self, cell: Cell, seed: int) -> Run:
        settings = self.table.log_every, self.table.time_limit
        return Run(cell.recipe, seed, self.name, cell.method.label, cell.point, *settings)

    def runs(self) -> Iterator[Run]:
        return (self.run(cell, seed) for seed in self.seeds for cell in self.cells)

    def record(self, seeds: range) -> manifest.Experiment:
        table = self.table
        methods = {cell.method.label: cell.method for cell in self.cells}
        cells = [
            manifest.Cell(
                method=cell.method.label,
                point=cell.point,
                reference_lines=dict(cell.facts.reference_lines),
                keys=[cell.recipe.key(seed) for seed in seeds],
                run_ids=[None] * len(seeds),
                reused=[False] * len(seeds),
            )
            for cell in self.cells
        ]
        copied = ("description", "note", "family", "population", "generations", "log_every")
        return manifest.Experiment(
            name=self.name,
            task=table.task.plugin,
            task_params=table.task.params,
            score=self.cells[0].facts.score,
            seeds=list(seeds),
            methods=[method.record() for method in methods.values()],
            points=self.points,
            cells=cells,
            claims=table.claims,
            complexity=table.complexity,
            **{key: getattr(table, key) for key in copied},
        )


@dataclass
class Plan:
    suite: Suite
    experiments: list[Experiment]
    notes: list[str] = field(default_factory=list)
    """Why an added encoding was left out somewhere."""

    def runs(self) -> Iterator[Run]:
        """Seed by seed, so that the methods stay level wherever a command is stopped."""
        first = {experiment.name: experiment.seeds[0] for experiment in self.experiments}
        streams = [experiment.runs() for experiment in self.experiments]
        return heapq.merge(*streams, key=lambda run: run.seed - first[run.experiment])

    def decline(self, cell: Cell, reason: str) -> None:
        """An encoding does not fit: an error if the suite names it, a note if it was added."""
        method = cell.method
        if not method.added:
            name = method.encoding.plugin.name
            raise BadInput(f"{method.where}: {name!r} does not fit: {reason}; remove this method")
        [experiment] = [each for each in self.experiments if each.name == cell.experiment]
        kept = [other for other in experiment.cells if other.method is not method]
        if len(kept) < len(experiment.cells):
            self.notes.append(f"{method.label} skips {experiment.name}: {reason}")
        if not kept:
            raise BadInput(f"{self.notes[-1]}; that leaves it with no method")
        experiment.cells = kept

    def check_claims(self) -> None:
        for experiment in self.experiments:
            record = experiment.record(experiment.seeds[:1])
            check_claims(record, self.suite.where(experiment.name), bool(self.suite.profile))

    def record(self, command: str, versions: dict[str, str]) -> manifest.Plan:
        return manifest.Plan(
            suite=self.suite.path.stem,
            profile=self.suite.profile,
            description=self.suite.description,
            command=command,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            versions=versions,
            text=self.suite.text,
            experiments=[each.record(each.seeds) for each in self.experiments],
        )
