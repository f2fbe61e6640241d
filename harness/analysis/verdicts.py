"""Judges claims. docs/statistics.md gives the reasoning."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.api.arrays import Array
from harness.api.errors import suggest
from harness.suite.claims import Claim, split_margin
from harness.suite.plan import Experiment

from .samples import Samples
from .stats import ALPHA, LEAST_SEEDS, Tails, band, holm, scale_of, standardized, tails

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
_EXACT = 1e-9  # a reference method's score below this is rounding error


class Comparison(NamedTuple):
    """A claim's two sides at one point, over the seeds that both have."""

    point: str
    seeds: int
    mean: float
    than_mean: float
    difference: float
    low: float
    high: float
    effect_size: float
    p_true: float
    """One-sided and small if the claim holds here; 1 with too few seeds."""
    p_false: float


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
    p_true = max(each.p_true for each in finding.comparisons)
    p_false = min(each.p_false for each in finding.comparisons) * len(finding.comparisons)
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
    for point in (point for point in experiment.points if claim.covers(point.values)):
        own = samples.of(metric, claim.method, point.label)
        other = _other_side(claim, samples, metric, point.label)
        known = other[np.isfinite(other)]
        if skips_exact and len(known) and np.abs(known).max() < _EXACT:
            left_out.append(point.label)
        else:
            comparisons.append(_compare(claim, experiment, point.label, own, other))
    return Finding(claim, comparisons, left_out, _obstacle(claim, experiment, comparisons))


def _other_side(claim: Claim, samples: Samples, metric: str, point: str) -> Array:
    level = claim.than
    if isinstance(level, str):
        if level in samples.methods:
            return samples.of(metric, level, point)
        cells = (cell for cell in samples.experiment.cells if cell.point == point)
        lines = next(cell.reference_lines for cell in cells if cell.method == claim.method)
        level = lines.get(level, np.nan)
    return np.full(len(samples.experiment.seeds), level)


def _obstacle(claim: Claim, experiment: Experiment, comparisons: list[Comparison]) -> str:
    least = claim.min_budget
    if experiment.population < least.population or experiment.generations < least.generations:
        return (
            f"the budget of {experiment.population} x {experiment.generations} is below the "
            f"{least.population} x {least.generations} that the claim needs"
        )
    for key, value in claim.absent([point.values for point in experiment.points]):
        return f"the sweep has no point with {key} = {value}"
    if not comparisons:
        return "there is no point to compare at"
    seeds = max(each.seeds for each in comparisons)
    if seeds < _least_seeds(claim):
        return f"it needs {_least_seeds(claim)} seeds and has {seeds}"
    return ""


def _least_seeds(claim: Claim) -> int:
    return max(LEAST_SEEDS, claim.min_budget.seeds)


def _compare(
    claim: Claim, experiment: Experiment, point: str, own: Array, other: Array
) -> Comparison:
    paired = np.isfinite(own) & np.isfinite(other)
    seeds = int(paired.sum())
    scale = float(scale_of(np.concatenate([own[paired], other[paired]])))
    own, other = own[paired] / scale, other[paired] / scale
    mean, low, high = band(np.column_stack([own, other, own - other]))
    figures = [float(value) * scale for value in (*mean, low[-1], high[-1])]
    effect_size = standardized(own - other) if seeds > 1 else np.nan

    p_true = p_false = 1.0
    if seeds >= _least_seeds(claim):
        tests = _test_bounds(claim, experiment, own, *_bounds(claim, other, scale))
        p_true = max(test.positive for test in tests)
        # Two bounds are like a test's two tails, which the factor 2 in `_decide` pays for.
        p_false = min(test.negative for test in tests)
    own_mean, than_mean, difference, least, most = figures
    return Comparison(
        point, seeds, own_mean, than_mean, difference, least, most, effect_size, p_true, p_false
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
    lower, upper = sorted(factors, reverse=bool(other.mean() < 0))
    return other * lower, other * upper


def _test_bounds(
    claim: Claim, experiment: Experiment, own: Array, lower: Array, upper: Array
) -> list[Tails]:
    """A test for each bound of the relation, positive where it holds."""
    above, below = own - upper, lower - own
    if claim.relation == "equivalent":
        return [tails(-above, tie_is_positive=True), tails(-below, tie_is_positive=True)]
    better, worse = (below, above) if claim.minimizes(experiment.score) else (above, below)
    strict = {"above": above, "below": below, "better": better, "worse": worse}
    if claim.relation in strict:
        return [tails(strict[claim.relation])]
    return [tails(-worse if claim.relation == "no-worse" else -better, tie_is_positive=True)]
