"""What `harness tune` may try for a parameter, and its record of what it did."""

from typing import Annotated, Any

from pydantic import Field, model_validator

from harness.api.params import Model


class Range(Model):
    low: float = Field(alias="from")
    high: float = Field(alias="to")
    log: bool = False

    @model_validator(mode="after")
    def _check_ends(self) -> "Range":
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("expected `from` below `to`, and above 0 if log = true")
        return self


class Space(Model):
    tune: dict[str, Range | Annotated[list[Any], Field(min_length=1)]]


class Tuning(Model):
    """Each method in `parameters` had `trials` trials, on these seeds and at this budget."""

    trials: int = Field(ge=1)
    seeds: int = Field(ge=1)
    first_seed: int = Field(ge=0)
    population: int = Field(ge=1)
    generations: int = Field(ge=1)
    parameters: dict[str, list[str]]

    def describe(self, labels: list[str]) -> str:
        others = [label for label in labels if label not in self.parameters]
        effort = (
            f"{self.trials} trials each, on {self.seeds} other seeds at "
            f"{self.population} × {self.generations}"
        )
        lines = [f"Tuned with {effort}."] if len(others) < len(labels) else []
        return " ".join([*lines, *([f"Not tuned: {', '.join(others)}."] if others else [])])
