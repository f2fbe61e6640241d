"""A claim, as a suite file states it."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, field_validator, model_validator

from harness.api.errors import BadInput, suggest
from harness.api.params import Model

if TYPE_CHECKING:
    from .plan import Experiment, Point

_METRIC_KINDS = ("train", "test", "genome", "transfer")
_RELATIVE_MARGIN = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([%x])")
_UNDIRECTED = ("above", "below", "equivalent")


class Budget(Model):
    population: int = Field(1, ge=1)
    generations: int = Field(1, ge=1)
    seeds: int = Field(1, ge=1)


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
        if metric is not None and not re.match(f"({'|'.join(_METRIC_KINDS)})/.", metric):
            name = metric.rpartition("/")[2]
            known = [f"{kind}/{name}" for kind in _METRIC_KINDS]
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

    def points(self, experiment: "Experiment") -> list["Point"]:
        return [
            point
            for point in experiment.points
            if all(_selects(wanted, point.values.get(key)) for key, wanted in self.at.items())
        ]

    def absent_points(self, experiment: "Experiment") -> Iterator[tuple[str, Any]]:
        """Each parameter and value (or range) of `at` that the experiment does not sweep."""
        for key, wanted in self.at.items():
            for value in wanted if isinstance(wanted, list) else [wanted]:
                if not any(_selects(value, point.values.get(key)) for point in experiment.points):
                    yield key, value

    def minimizes(self, experiment: "Experiment") -> bool | None:
        """Whether less of the metric is better; None if nothing says which way is better."""
        name = (self.metric or experiment.score.name).rpartition("/")[2]
        if self.metric is None or name == experiment.score.name.rpartition("/")[2]:
            return experiment.score.minimize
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


def check_claims(experiment: "Experiment", where: str, profiled: bool) -> None:
    """Raise `BadInput` for a claim that names what the experiment lacks.

    A profile may replace a sweep's lists, so under one a claim may name points that are absent.
    """
    for index, claim in enumerate(experiment.claims):
        for key, problem in _problems(claim, experiment, profiled):
            raise BadInput(f"{where}.claims[{index}].{key}: {problem}")


def _problems(claim: Claim, experiment: "Experiment", profiled: bool) -> Iterator[tuple[str, str]]:
    labels = [method.label for method in experiment.methods]
    if claim.method not in labels:
        yield "method", f"unknown method {claim.method!r}; {suggest(claim.method, labels)}"

    lines = (line for cell in experiment.cells for line in cell.reference_lines)
    rivals = {*labels, *lines}
    if isinstance(claim.than, str) and claim.than not in rivals:
        fix = suggest(claim.than, rivals)
        yield "than", f"{claim.than!r} is no method, reference line or number; {fix}"
    if claim.than == claim.method:
        yield "than", "a method cannot be compared with itself; name another"

    on_score = claim.metric is None or claim.metric.endswith(f"/{experiment.score.name}")
    if isinstance(claim.than, str) and claim.than not in labels and not on_score:
        fix = f"use test/{experiment.score.name}, or compare with a method or a number"
        yield "metric", f"the reference line {claim.than!r} is a level of the score; {fix}"
    if claim.relation not in _UNDIRECTED and claim.minimizes(experiment) is None:
        cause = (
            f"{claim.metric!r} is not the score ({experiment.score.name}), so neither way is better"
        )
        yield "is", f"{cause}; use one of {', '.join(_UNDIRECTED)}"

    for key, value in claim.absent_points(experiment):
        if key not in experiment.points[0].values:
            yield f"at.{key}", f"not in the sweep; {suggest(key, experiment.points[0].values)}"
        elif not profiled:
            swept = dict.fromkeys(str(point.values[key]) for point in experiment.points)
            yield f"at.{key}", f"no sweep point matches {value!r}; choose from {', '.join(swept)}"
