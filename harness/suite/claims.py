"""What a suite file asks of its results: claims, and the complexity diagnostic."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from harness.api.errors import suggest
from harness.api.params import Model
from harness.api.task import Score

_METRIC_KINDS = ("train", "test", "genome", "transfer")
TO_LEVEL = ("evaluations_to_level", "cpu_seconds_to_level")
_COSTS = ("evaluations", "cpu_seconds", "invalid", "memory_mb", *TO_LEVEL)
_RELATIVE_MARGIN = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([%x])")


class Budget(Model):
    population: int = Field(1, ge=1)
    generations: int = Field(1, ge=1)
    seeds: int = Field(1, ge=1)

    def is_met_by(self, population: int, generations: int) -> bool:
        return population >= self.population and generations >= self.generations


class Complexity(Model):
    """Asks for the least value of a limit that is no worse than having none."""

    parameter: str
    """The encodings' parameter that sets the limit."""
    plugins: list[str] = Field(default_factory=list)
    """Plugins that are one encoding, but for the limit. Any plugin is compared with itself."""


class Claim(Model):
    """`method` stands in `relation` to `than`, in the mean, at every point that `at` selects."""

    text: str
    method: str
    relation: Literal[
        "better", "worse", "no-worse", "not-better", "equivalent", "above", "below"
    ] = Field(alias="is")
    than: str | float
    """A method, a reference line or a number."""
    margin: float | str = 0.0
    """In the metric's units, a share of `than` ("20%"), or a factor ("2x")."""
    metric: str | None = None
    """By default the tested score."""
    at: dict[str, Any] = Field(default_factory=dict)
    """For a swept parameter: a value, a list, or a range `{ from, to }`, ends included."""
    min_budget: Budget = Field(default_factory=Budget)
    small_budget: Budget | None = None
    """From here up to `min_budget`, the same comparison is judged beside it, and labelled so."""

    @field_validator("margin")
    @classmethod
    def _check_margin(cls, margin: float | str) -> float | str:
        size, unit = split_margin(margin)
        if size < (1 if unit == "x" else 0):
            raise ValueError(f"{margin!r} is too small; give at least 0, or '1x' for a factor")
        return margin

    @field_validator("metric")
    @classmethod
    def _check_metric(cls, metric: str | None) -> str | None:
        if metric is None or metric == "score":
            return None
        if metric not in _COSTS and not re.match(f"({'|'.join(_METRIC_KINDS)})/.", metric):
            name = metric.rpartition("/")[2]
            costs = get_close_matches(name, _COSTS, cutoff=0.75)
            known = costs or [*_COSTS, *(f"{kind}/{name}" for kind in _METRIC_KINDS)]
            raise ValueError(f"{metric!r} is no kind of metric; {suggest(metric, known)}")
        return metric

    @field_validator("at")
    @classmethod
    def _check_ranges(cls, at: dict[str, Any]) -> dict[str, Any]:
        for key, wanted in at.items():
            if wanted == []:
                raise ValueError(f"the list for {key!r} is empty; give at least one value")
            if isinstance(wanted, dict) and not (
                set(wanted) <= {"from", "to"} and all(map(is_number, wanted.values()))
            ):
                raise ValueError(f"{wanted} is no range; write {key} = {{ from = 1, to = 4 }}")
        return at

    @model_validator(mode="after")
    def _check_equivalence(self) -> "Claim":
        if self.relation == "equivalent" and "margin" not in self.model_fields_set:
            raise ValueError("'equivalent' needs a margin; add margin = 0.1 or margin = \"20%\"")
        return self

    def stand_in(self, population: int, generations: int) -> "Claim | None":
        """What can be judged at a budget that is too small for the claim itself."""
        small, budget = self.small_budget, (population, generations)
        if not small or not small.is_met_by(*budget) or self.min_budget.is_met_by(*budget):
            return None
        text = f"At only {population} × {generations}: {self.text}"
        return self.model_copy(update={"text": text, "min_budget": small})

    def covers(self, point: dict[str, Any]) -> bool:
        return all(_selects(wanted, point.get(key)) for key, wanted in self.at.items())

    def absent(self, points: list[dict[str, Any]]) -> Iterator[tuple[str, Any]]:
        """Each parameter and value (or range) of `at` that none of the points has."""
        for key, wanted in self.at.items():
            for value in wanted if isinstance(wanted, list) else [wanted]:
                if not any(_selects(value, point.get(key)) for point in points):
                    yield key, value

    def minimizes(self, score: Score) -> bool | None:
        """Whether less of the metric is better; None if nothing says which way is better."""
        if self.metric in _COSTS:
            return True
        name = (self.metric or score.name).rpartition("/")[2]
        if name == score.name.rpartition("/")[2]:
            return score.minimize
        return False if name == "fitness" else None


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def split_margin(margin: float | str) -> tuple[float, str]:
    """A margin's size and its unit: "", "%" or "x"."""
    if not isinstance(margin, str):
        return margin, ""
    match = _RELATIVE_MARGIN.fullmatch(margin)
    if not match:
        raise ValueError(
            f"{margin!r} is no margin; give a number, a share ('20%') or a factor ('2x')"
        )
    return float(match[1]), match[2]


def _selects(wanted: Any, value: Any) -> bool:
    if isinstance(wanted, dict):
        return is_number(value) and wanted.get("from", value) <= value <= wanted.get("to", value)
    if isinstance(wanted, list):
        return value in wanted
    return bool(value == wanted)
