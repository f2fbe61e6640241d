"""Refuses a claim that names what its experiment lacks."""

from collections.abc import Iterator

from harness.api.errors import BadInput, suggest

from .claims import TO_LEVEL, Claim
from .plan import Experiment

_UNDIRECTED = ("above", "below", "equivalent")


def check_claims(experiment: Experiment, where: str, profiled: bool) -> None:
    """Raise `BadInput` for a claim that names what the experiment lacks.

    A profile may replace a sweep's lists, so under one a claim may name points that are absent.
    """
    for index, claim in enumerate(experiment.claims):
        for key, problem in _problems(claim, experiment, profiled):
            raise BadInput(f"{where}.claims[{index}].{key}: {problem}")
    for method in experiment.methods:
        asked = experiment.complexity
        if asked and method.plugin in asked.plugins and asked.parameter not in method.params:
            cause = f"{method.plugin!r} has no {asked.parameter!r}"
            fix = suggest(asked.parameter, method.params)
            raise BadInput(f"{where}.complexity.parameter: {cause}; {fix}")


def _problems(claim: Claim, experiment: Experiment, profiled: bool) -> Iterator[tuple[str, str]]:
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
    if claim.relation not in _UNDIRECTED and claim.minimizes(experiment.score) is None:
        cause = (
            f"{claim.metric!r} is not the score ({experiment.score.name}), so neither way is better"
        )
        yield "is", f"{cause}; use one of {', '.join(_UNDIRECTED)}"

    if claim.metric in TO_LEVEL and experiment.level is None:
        yield "metric", "the experiment names no level to reach; add one, such as level = 0.5"

    for key, value in claim.absent([point.values for point in experiment.points]):
        if key not in experiment.points[0].values:
            yield f"at.{key}", f"not in the sweep; {suggest(key, experiment.points[0].values)}"
        elif not profiled:
            swept = dict.fromkeys(str(point.values[key]) for point in experiment.points)
            yield f"at.{key}", f"no sweep point matches {value!r}; choose from {', '.join(swept)}"
