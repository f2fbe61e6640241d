"""The paper's two diagnostics, wherever an experiment has the methods that they need."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from harness.suite.claims import Budget, Claim, is_number
from harness.suite.plan import Experiment, Method, Point

from .evidence import explain
from .samples import Samples
from .verdicts import CONTRADICTED, INCONCLUSIVE, SUPPORTED, Finding, judge

_MARGIN = "20%"


class Diagnostic(NamedTuple):
    experiment: str
    diagnostic: str
    method: str
    point: str
    parameter: str
    value: float
    result: str
    evidence: str


def diagnostics_table(experiments: list[Samples]) -> pd.DataFrame:
    rows = [
        row
        for samples in experiments
        for row in (*_complexity(samples), *_breaking_points(samples))
    ]
    return pd.DataFrame(rows, columns=Diagnostic._fields)


def _complexity(samples: Samples) -> Iterator[Diagnostic]:
    """The least limit that is shown to be no worse than none."""
    experiment, asked = samples.experiment, samples.experiment.complexity
    if asked is None:
        return
    key = asked.parameter

    def apart_from_limit(method: Method) -> object:
        encoding = None if method.plugin in asked.plugins else method.plugin
        return encoding, method.params | {key: None}, method.task

    for free in (method for method in experiment.methods if method.params.get(key) is None):
        limits = {
            method.label: method.params[key]
            for method in experiment.methods
            if is_number(method.params.get(key))
            and apart_from_limit(method) == apart_from_limit(free)
        }
        terms = _declared_terms(experiment, {free.label, *limits})
        for point in experiment.points if limits else ():
            steps = [
                (limit, _claim(label, "no-worse", free.label, point, **terms))
                for label, limit in limits.items()
            ]
            found = _first_supported(samples, key, steps)
            yield Diagnostic(experiment.name, "complexity", free.label, point.label, key, *found)


def _declared_terms(experiment: Experiment, labels: set[str]) -> dict[str, Any]:
    """What "no worse" means among these methods, if one of the experiment's claims says."""
    for claim in experiment.claims:
        among = {claim.method, claim.than} <= labels
        directed = claim.minimizes(experiment.score) is not None
        if among and directed and claim.relation in ("no-worse", "equivalent"):
            return claim.model_dump(include={"margin", "metric", "min_budget"})
    return {"margin": _MARGIN, "min_budget": _least_budget(experiment, labels)}


def _least_budget(experiment: Experiment, labels: set[str]) -> Budget:
    """What the claims against these methods need at least; if there is none, what any does."""
    claims = [claim for claim in experiment.claims if claim.than in labels] or experiment.claims
    budgets = (claim.min_budget for claim in claims)
    return min(budgets, key=lambda b: (b.population * b.generations, b.seeds), default=Budget())


def _breaking_points(samples: Samples) -> Iterator[Diagnostic]:
    """The first level at which a method is shown not to be much better than the reference."""
    experiment = samples.experiment
    reference = next((method.label for method in experiment.methods if method.uses_target), None)
    if reference is None:
        return
    terms = {"margin": _MARGIN, "min_budget": _least_budget(experiment, {reference})}
    for parameter in samples.numeric_parameters():
        series = defaultdict(list)
        for point in experiment.points:
            rest = (f"{key}={value}" for key, value in point.values.items() if key != parameter)
            series[",".join(rest)].append(point)
        for rest_label, points in series.items():
            for label in (method.label for method in experiment.methods if not method.uses_target):
                steps = [
                    (p.values[parameter], _claim(label, "not-better", reference, p, **terms))
                    for p in points
                ]
                found = _first_supported(samples, parameter, steps)
                yield Diagnostic(
                    experiment.name, "breaking point", label, rest_label, parameter, *found
                )


def _claim(method: str, relation: str, than: str, point: Point, **terms: Any) -> Claim:
    at = {key: [value] for key, value in point.values.items()}
    return Claim.model_validate(
        {"text": "", "method": method, "is": relation, "than": than, "at": at, **terms}
    )


def _first_supported(
    samples: Samples, parameter: str, steps: list[tuple[float, Claim]]
) -> tuple[float, str, str]:
    """The value, result and evidence of the lowest level whose claim is supported."""
    steps = sorted(steps, key=lambda step: step[0])
    findings = judge([claim for _, claim in steps], samples)
    levels: list[tuple[float, Finding]] = [
        (level, finding)
        for (level, _), finding in zip(steps, findings, strict=True)
        if not finding.left_out
    ]
    if not levels:
        return math.nan, INCONCLUSIVE, "The reference method is exact at every level."

    undecided: list[str] = []
    for level, finding in levels:
        if finding.verdict == SUPPORTED:
            evidence = explain(finding, samples.experiment)
            if undecided:
                evidence += f" It may be lower: undecided at {', '.join(undecided)}."
            return level, f"{parameter} = {level:g}{' or lower' if undecided else ''}", evidence
        if finding.verdict != CONTRADICTED:
            undecided.append(f"{level:g}")
    for _, finding in levels:
        if finding.obstacle:
            return math.nan, INCONCLUSIVE, f"Not judged: {finding.obstacle}."
    highest = f"{parameter} = {levels[-1][0]:g}"
    if undecided:
        return math.nan, f"none shown up to {highest}", f"Undecided at {', '.join(undecided)}."
    return math.nan, f"none up to {highest}", "Every level is ruled out."
