"""What one command set out to run. Reports are built from this alone, with no plugin."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from harness.api.task import Score

from .claims import Claim, Complexity


def title_of(suite: str, profile: str | None) -> str:
    return f"{suite}@{profile}" if profile else suite


class _Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Method(_Record):
    label: str
    plugin: str
    params: dict[str, Any]
    """Every parameter, defaults included."""
    task: dict[str, Any]
    """The task parameters that this method overrides."""
    uses_target: bool


class Point(_Record):
    label: str
    """Like `noise=0.3`. An experiment with no sweep has one point, whose label is empty."""
    values: dict[str, Any]


class Cell(_Record):
    """One method at one point. Its lists have an entry for each of the experiment's seeds."""

    method: str
    point: str
    reference_lines: dict[str, float]
    keys: list[str]
    run_ids: list[str | None]
    reused: list[bool]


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

    @property
    def title(self) -> str:
        return title_of(self.suite, self.profile)
