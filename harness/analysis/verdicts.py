"""Judges claims. docs/statistics.md gives the reasoning."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.api.arrays import Array
from harness.api.errors import suggest
from harness.suite.claims import TO_LEVEL, Claim, split_margin
from harness.suite.plan import Experiment

from .samples import Samples
from .stats import (
    ALPHA,
    LEAST_SEEDS,
    Tails,
    band,
    charge_failures,
    holm,
    scale_of,
    standardized,
    tails,
)

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
_EXACT = 1e-9  # a reference method's score below this is rounding error


class Comparison(NamedTuple):
    """A claim's two sides at one point, over the seeds on which both finished."""

    point: str
    seeds: int
    mean: float
    than_mean: float
    difference: float
    low: float
    high: float
    effect_size: float
    p_true: float
    """One-sided and small if the claim holds here; NaN with too few seeds."""
    p_false: float
    slack: float
    """By how much the claim holds in the mean: as a share of `than`, if the margin is one."""
    failed: int
    """Further seeds, on which `method` alone failed."""
    than_failed: int
    unreached: int
    """Pairs in which one side never reached the level, and stands at what its run spent."""


class _Side(NamedTuple):
    """One side of a claim, seed by seed."""

    values: Array
    failed: Array
    at_least: Array
    """Where the value is only a lower bound: the run ended before it reached the level."""


class Finding(NamedTuple):
    claim: Claim
    comparisons: list[Comparison]
    left_out: list[str]
    """Points that a reference method fits exactly, so that no share of its score is a margin."""
    obstacle: str
    """Why no data could give a verdict; empty if some could."""
    p: float = 1.0
    """Two-sided: it covers both verdicts."""
    p_holm: float = 1.0
    verdict: str = INCONCLUSIVE


def judge(claims: Sequence[Claim], samples: Samples) -> list[Finding]:
    """Verdicts on a family of claims, with Holm's correction over all of them."""
    findings = [_decide(_examine(claim, samples)) for claim in claims]
    return [
        finding._replace(p_holm=p, verdict=finding.verdict if p <= ALPHA else INCONCLUSIVE)
        for finding, p in zip(findings, holm([f.p for f in findings]).tolist(), strict=True)
    ]


def _decide(finding: Finding) -> Finding:
    """The verdict that the data lean to, and its p-value before Holm's correction."""
    if finding.obstacle:
        return finding
    # Support needs every point, which costs no correction. Any one point can contradict.
    p = np.nan_to_num([(each.p_true, each.p_false) for each in finding.comparisons], nan=1.0)
    p_true, p_false = float(p[:, 0].max()), float(p[:, 1].min()) * len(p)
    verdict = SUPPORTED if p_true < p_false else CONTRADICTED
    return finding._replace(p=min(1.0, 2 * min(p_true, p_false)), verdict=verdict)


def _examine(claim: Claim, samples: Samples) -> Finding:
    experiment, metric = samples.experiment, claim.metric or "score"
    if not np.isfinite(samples.scores).any():
        return Finding(claim, [], [], "no run has finished")
    if metric not in samples.metrics:
        return Finding(claim, [], [], f"no run has {metric}; {suggest(metric, samples.metrics)}")

    to_reference = any(m.uses_target and m.label == claim.than for m in experiment.methods)
    skips_exact = to_reference and isinstance(claim.margin, str)
    comparisons, left_out = [], []
    for index, point in enumerate(experiment.points):
        if not claim.covers(point.values):
            continue
        own, other = _sides(claim, samples, metric, index)
        known = other.values[np.isfinite(other.values)]
        if skips_exact and len(known) and np.abs(known).max() < _EXACT:
            left_out.append(point.label)
        else:
            comparisons.append(_compare(claim, experiment, point.label, own, other))
    obstacle = _obstacle(claim, experiment, comparisons)
    if obstacle and not samples.is_comparable(metric):
        obstacle += f"; published runs have no {metric} of this machine's, so give --fresh"
    return Finding(claim, comparisons, left_out, obstacle)


def _sides(claim: Claim, samples: Samples, metric: str, point: int) -> tuple[_Side, _Side]:
    none = np.zeros(len(samples.experiment.seeds), dtype=bool)

    def side(label: str) -> _Side:
        cell = samples.methods.index(label), point
        values, short = samples.metrics[metric][cell], none
        if metric in TO_LEVEL:
            short = samples.metrics["reached_level"][cell] == 0
            values = np.where(
                short, samples.metrics[metric.removesuffix("_to_level")][cell], values
            )
        return _Side(values, samples.failed[cell], short)

    own = side(claim.method)
    if not isinstance(claim.than, str):
        level = np.full(len(own.values), claim.than)
    elif claim.than in samples.methods:
        return own, side(claim.than)
    else:
        lines = samples.lines.get(claim.than, np.full(samples.status.shape, np.nan))
        level = lines[samples.methods.index(claim.method), point]
    return own, _Side(level, none, none)


def _obstacle(claim: Claim, experiment: Experiment, comparisons: list[Comparison]) -> str:
    least = claim.min_budget
    if not least.is_met_by(experiment.population, experiment.generations):
        return (
            f"the budget of {experiment.population} x {experiment.generations} is below the "
            f"{least.population} x {least.generations} that the claim needs"
        )
    for key, value in claim.absent([point.values for point in experiment.points]):
        return f"the sweep has no point with {key} = {value}"
    if not comparisons:
        return "there is no point to compare at"
    if not any(each.seeds for each in comparisons):
        return "there is no seed on which both sides have a value"
    seeds = max(each.seeds + each.failed + each.than_failed for each in comparisons)
    if seeds < _least_seeds(claim):
        return f"it needs {_least_seeds(claim)} seeds and has {seeds}"
    return ""


def _least_seeds(claim: Claim) -> int:
    return max(LEAST_SEEDS, claim.min_budget.seeds)


def _compare(
    claim: Claim, experiment: Experiment, point: str, own: _Side, other: _Side
) -> Comparison:
    own_known, other_known = np.isfinite(own.values), np.isfinite(other.values)
    paired = own_known & other_known & ~(own.at_least & other.at_least)
    failed, than_failed = own.failed & other_known, other.failed & own_known
    scale = float(scale_of(np.concatenate([own.values[paired], other.values[paired]])))
    a, b = (np.where(paired, side.values, np.nan) / scale for side in (own, other))
    mean, low, high = band(np.column_stack([a, b, a - b]))

    minimizes = claim.minimizes(experiment.score)
    tests, slacks = [], []
    for gains, rises, strict in _gains(claim, minimizes, a, *_bounds(claim, b, scale)):
        higher, lower = (own, other) if rises else (other, own)
        # What is not known counts against both verdicts.
        may_gain, may_lose = higher.at_least & paired, lower.at_least & paired
        lost, won = (than_failed, failed) if rises == minimizes else (failed, than_failed)
        if minimizes is None:
            may_gain = may_lose = lost | won
            lost = won = np.zeros_like(paired)
        least = charge_failures(gains, lost | may_lose, won)
        most = charge_failures(gains, lost, won | may_gain)
        slacks.append(float(band(least).mean))
        if len(least) >= _least_seeds(claim):
            tests.append(Tails(tails(least, not strict).positive, tails(most, not strict).negative))
    unit = 1 / abs(mean[1]) if isinstance(claim.margin, str) and mean[1] else scale
    own_mean, than_mean, difference = (float(value) * scale for value in mean)
    return Comparison(
        *(point, int(paired.sum()), own_mean, than_mean, difference),
        low=float(low[2]) * scale,
        high=float(high[2]) * scale,
        effect_size=standardized((a - b)[paired]) if paired.sum() > 1 else np.nan,
        p_true=max((test.positive for test in tests), default=np.nan),
        # Two bounds are like a test's two tails, which the factor 2 in `_decide` pays for.
        p_false=min((test.negative for test in tests), default=np.nan),
        slack=min(slacks) * float(unit),
        failed=int(failed.sum()),
        than_failed=int(than_failed.sum()),
        unreached=int((paired & (own.at_least | other.at_least)).sum()),
    )


def _bounds(claim: Claim, other: Array, scale: float) -> tuple[Array, Array]:
    """The other side less and plus the margin, seed by seed.

    A relative margin is taken of each seed's value, so that the test allows for the other
    side's own noise.
    """
    size, unit = split_margin(claim.margin)
    if not unit:
        return other - size / scale, other + size / scale
    factors = (1 / size, size) if unit == "x" else (1 - size / 100, 1 + size / 100)
    lower, upper = sorted(factors, reverse=bool(np.nansum(other) < 0))
    return other * lower, other * upper


def _gains(
    claim: Claim, minimizes: bool | None, own: Array, lower: Array, upper: Array
) -> list[tuple[Array, bool, bool]]:
    """For each bound of the relation: by how much it holds, whether that rises with `own`, and
    whether a tie breaks it."""
    above, below = (own - upper, True), (lower - own, False)
    better, worse = (below, above) if minimizes else (above, below)
    beyond = {"above": above, "below": below, "better": better, "worse": worse}
    if claim.relation in beyond:
        return [(*beyond[claim.relation], True)]
    not_beyond = {"equivalent": [above, below], "no-worse": [worse], "not-better": [better]}
    return [(-gains, not rises, False) for gains, rises in not_beyond[claim.relation]]
