"""What one command sets out to run. It is stored, and reports need nothing else but results."""

import heapq
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, InstanceOf

from harness.api.task import Score

from .claims import Claim, Complexity
from .runs import Recipe, Run
from .spaces import Tuning


def title_of(suite: str, profile: str | None) -> str:
    return f"{suite}@{profile}" if profile else suite


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Method(_Record):
    label: str
    plugin: str
    params: dict[str, Any]
    """Every parameter, defaults included."""
    task: dict[str, Any]
    """The task parameters that this method overrides."""
    uses_target: bool
    swept: dict[str, Any] = Field(default_factory=dict)
    """The parameters that were swept or tuned."""
    added: bool = False
    """It is not the suite's, but was added by the command."""
    scramble: bool = False
    where: str = Field("", exclude=True)
    table: dict[str, Any] = Field(default_factory=dict, exclude=True, repr=False)
    """As a suite would give this method by itself."""


class Point(_Record):
    label: str
    """Like `noise=0.3`. An experiment with no sweep has one point, whose label is empty."""
    values: dict[str, Any]


class Cell(_Record):
    """One method at one point."""

    method: str
    point: str
    reference_lines: dict[str, float]
    """The first seed's."""
    keys: list[str]
    """A key for each of the experiment's seeds."""
    connections: int = Field(0, exclude=True)
    recipe: InstanceOf[Recipe] | None = Field(None, exclude=True, repr=False)
    """It holds code, so a plan that was read from the store has none."""


class Experiment(_Record):
    name: str
    description: str
    note: str
    """A caveat that all output repeats, such as a budget below the paper's."""
    family: str
    """Experiments of one family are ranked together. It may be empty."""
    task: str
    task_params: dict[str, Any]
    """As the suite gives them, before the sweep and the methods' overrides."""
    score: Score
    population: int
    generations: int
    seeds: list[int]
    log_every: int | None
    methods: list[Method]
    points: list[Point]
    cells: list[Cell]
    claims: list[Claim]
    complexity: Complexity | None = None
    time_limit: float | None = None
    scramble: bool = False
    level: float | None = None
    tuning: Tuning | None = None

    def runs(self) -> Iterator[Run]:
        limits = self.log_every, self.time_limit
        return (
            Run(cell.recipe, seed, self.name, cell.method, cell.point, *limits)
            for seed in self.seeds
            for cell in self.cells
            if cell.recipe
        )


class Plan(_Record):
    suite: str
    profile: str | None
    description: str
    command: str
    created: str
    """ISO 8601."""
    versions: dict[str, str]
    """Python, the libraries and the processor."""
    text: str
    """The suite file."""
    experiments: list[Experiment]
    notes: list[str] = Field(default_factory=list)
    """What was read, and why an added encoding was left out somewhere."""
    not_installed: dict[str, str] = Field(default_factory=dict)
    """For each experiment that is left out for want of a library, which and how to get it."""

    @property
    def title(self) -> str:
        return title_of(self.suite, self.profile)

    def omissions(self) -> list[str]:
        """A sentence for each library that is lacking."""
        names: dict[str, list[str]] = {}
        for name, reason in self.not_installed.items():
            names.setdefault(reason, []).append(name)
        return [f"Left out, with any claims: {', '.join(names[why])}. {why}" for why in names]

    def run_keys(self) -> set[str]:
        return {key for each in self.experiments for cell in each.cells for key in cell.keys}

    def runs(self) -> Iterator[Run]:
        """Seed by seed, so that the methods stay level wherever a command is stopped."""
        first = {experiment.name: experiment.seeds[0] for experiment in self.experiments}
        streams = [experiment.runs() for experiment in self.experiments]
        return heapq.merge(*streams, key=lambda run: run.seed - first[run.experiment])
