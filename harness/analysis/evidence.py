"""The tables of claims: each verdict, and the figures behind it."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from harness.suite.claims import Claim
from harness.suite.plan import Experiment

from .samples import Samples
from .verdicts import Comparison, Finding, judge
from .wording import count, interval, number

_FIGURES = ["point", "seeds", "mean", "than_mean", "difference", "low", "high", "effect_size"]
_CLAIM_COLUMNS = [
    *("experiment", "claim", "verdict", "evidence", "method", "relation", "than", "margin"),
    *("metric", *_FIGURES, "p", "p_holm", "unbiased_verdict", "unbiased_evidence"),
    *("failed", "than_failed", "obstacle", "declared"),
]
_Twins = tuple[Finding, Finding]
"""A claim's finding, and that of the same claim on the tested score."""


def claim_tables(experiments: list[Samples]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each claim; and a row for each claim and point, under the claim's index."""
    claims: list[dict[str, Any]] = []
    points, index = [], []
    for samples in experiments:
        experiment = samples.experiment
        for declared, pairs in ((True, _declared(samples)), (False, _newcomers(samples))):
            for finding, twin in pairs:
                name = {"experiment": experiment.name, "claim": finding.claim.text}
                points += [name | each._asdict() for each in finding.comparisons]
                index += [len(claims)] * len(finding.comparisons)
                claims.append(name | _row(finding, twin, experiment) | {"declared": declared})
    return (
        pd.DataFrame(claims, columns=_CLAIM_COLUMNS),
        pd.DataFrame(points, index=index, columns=["experiment", "claim", *Comparison._fields]),
    )


def _judged(family: list[Claim], samples: Samples) -> list[_Twins]:
    twins = judge([_unbiased(claim, samples.experiment) for claim in family], samples)
    return list(zip(judge(family, samples), twins, strict=True))


def _declared(samples: Samples) -> Iterator[_Twins]:
    """Each claim, and after it what stands in for it at a small budget. Those are one family."""
    experiment = samples.experiment
    small = [c.stand_in(experiment.population, experiment.generations) for c in experiment.claims]
    stand_ins = iter(_judged([*filter(None, small)], samples))
    for own, stand_in in zip(_judged(experiment.claims, samples), small, strict=True):
        yield own
        if stand_in:
            yield next(stand_ins)


def _newcomers(samples: Samples) -> list[_Twins]:
    """A method that the command added, against each other. They are corrected for their number."""
    methods = samples.experiment.methods
    claims = [
        Claim.model_validate(
            {"method": new.label, "is": "better", "than": other.label}
            | {"text": f"{new.label} is better than {other.label} (not declared in advance)"}
        )
        for place, new in enumerate(methods)
        for other in methods[:place]
        if new.added
    ]
    return _judged(claims, samples)


def _unbiased(claim: Claim, experiment: Experiment) -> Claim:
    flatters = claim.metric == f"train/{experiment.score.name}"
    return claim.model_copy(update={"metric": None}) if flatters else claim


def _row(finding: Finding, twin: Finding, experiment: Experiment) -> dict[str, Any]:
    claim, weakest = finding.claim, _weakest(finding)
    has_twin = twin.claim != claim
    return {
        **(weakest._asdict() if weakest else {"point": "", "seeds": 0}),
        **claim.model_dump(),
        "metric": claim.metric or "score",
        "verdict": finding.verdict,
        "obstacle": finding.obstacle,
        "evidence": explain(finding, experiment),
        "p": math.nan if finding.obstacle else finding.p,
        "p_holm": math.nan if finding.obstacle else finding.p_holm,
        "unbiased_verdict": twin.verdict if has_twin else "",
        "unbiased_evidence": explain(twin, experiment) if has_twin else "",
    }


def _weakest(finding: Finding) -> Comparison | None:
    """The point that is least favourable to the claim, of those with any data."""

    def favour(each: Comparison) -> tuple[float, ...]:
        # A point with too few seeds for a test leans neither way.
        tested = (0.5, -0.5) if math.isnan(each.p_true) else (each.p_false, -each.p_true)
        return *tested, each.slack

    measured = (each for each in finding.comparisons if not math.isnan(each.slack))
    return min(measured, key=favour, default=None)


def explain(finding: Finding, experiment: Experiment) -> str:
    """A finding's evidence in a few sentences."""
    sentences = [f"Not judged: {finding.obstacle}."] if finding.obstacle else []
    if weakest := _weakest(finding):
        place = f"At {weakest.point}, " if weakest.point else ""
        if len(finding.comparisons) > 1:
            place += f"the least favourable of {len(finding.comparisons)} points, "
        sentences.append(place + _describe(finding.claim, weakest, experiment))
    if not finding.obstacle:
        sentences.append(f"Holm's p = {finding.p_holm:.2g}.")
    counted = sum(each.seeds for each in finding.comparisons)
    for label, field in ((finding.claim.method, "failed"), (finding.claim.than, "than_failed")):
        if failed := sum(getattr(each, field) for each in finding.comparisons):
            sentences.append(f"It counts {count(failed, 'failed run')} of {label} as lost.")
            counted += failed
    if unreached := sum(each.unreached for each in finding.comparisons):
        runs = count(unreached, "run")
        sentences.append(f"The means are lower bounds, since {runs} never reached the level.")
    lacking = len(experiment.seeds) * len(finding.comparisons) - counted
    if weakest and lacking:
        sentences.append(f"It lacks {count(lacking, 'pair')} of results.")
    if finding.left_out:
        sentences.append(f"Left out as exact: {', '.join(finding.left_out)}.")
    return " ".join(sentences)


def _describe(claim: Claim, found: Comparison, experiment: Experiment) -> str:
    if not found.seeds:
        return "there is no seed on which both sides have a value."
    metric = claim.metric or f"tested {experiment.score.name}"
    rival = f" for {claim.than}" if isinstance(claim.than, str) else ""
    margin = claim.margin if isinstance(claim.margin, str) else f"{claim.margin:g}"
    details = [f"margin {margin}", count(found.seeds, "seed")]
    if math.isfinite(found.effect_size):
        details.insert(0, f"95% interval {interval(found.low, found.high)}")
        details.append(f"d = {number(found.effect_size)}")
    elif found.seeds > 1:
        details.insert(0, "the same on every seed")
    ratio = ""
    if isinstance(claim.margin, str) and found.than_mean:
        ratio = f" a ratio of {number(found.mean / found.than_mean)},"
    return (
        f"{metric} is {number(found.mean)} for {claim.method} against {number(found.than_mean)}"
        f"{rival}:{ratio} a difference of {number(found.difference)} ({'; '.join(details)})."
    )
