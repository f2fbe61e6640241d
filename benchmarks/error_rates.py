"""Simulates how often the report's intervals cover the truth, and how often its verdicts err.

Run `python benchmarks/error_rates.py`. It prints the tables of docs/statistics.md.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

from harness import Array, Score
from harness.analysis.ranking import ranking_table
from harness.analysis.samples import Samples
from harness.analysis.standings import BEHIND, standings
from harness.analysis.stats import band
from harness.analysis.verdicts import INCONCLUSIVE, SUPPORTED, Finding, judge
from harness.suite.claims import Claim
from harness.suite.plan import Experiment, Method, Point

Shape = tuple[int, ...]
Draw = Callable[[np.random.Generator, Shape], Array]

SEEDS = (5, 10, 30)
MARGIN = 0.3
LEVELS = 10


def two_outcomes(stuck: float) -> Draw:
    """Most runs solve the task; a share of them get stuck, with an error 2 higher."""
    return lambda rng, shape: 2 * ((rng.random(shape) < stuck) - stuck) + rng.normal(1, 0.1, shape)


# Each has a mean of 1.
SCORES: dict[str, Draw] = {
    "normal": lambda rng, shape: rng.normal(1, 0.3, shape),
    "skewed": lambda rng, shape: rng.lognormal(-0.5, 1, shape),
    "1/3 stuck": two_outcomes(1 / 3),
    "1/10 stuck": two_outcomes(1 / 10),
}


def samples_of(scores: dict[str, Array]) -> Samples:
    """Each method's `(points, seeds)` as the analysis receives them."""
    values = np.stack(list(scores.values()))
    _, points, seeds = values.shape
    experiment = Experiment.model_construct(  # type: ignore[call-arg]
        family="all",
        score=Score("error", minimize=True),
        population=1,
        generations=1,
        seeds=list(range(seeds)),
        methods=[
            Method(label=label, plugin=label, params={}, task={}, uses_target=False)
            for label in scores
        ],
        points=[Point(label=str(level), values={"level": level}) for level in range(points)],
    )
    status = np.full(values.shape, "finished")
    published = np.zeros(values.shape, bool)
    return Samples(experiment, {"score": values}, status, status, published, lines={})


def claim(relation: str, **terms: Any) -> Claim:
    return Claim.model_validate({"text": "", "method": "a", "is": relation, "than": "b"} | terms)


NO_WORSE = claim("no-worse", margin=MARGIN)
MUCH_BETTER = claim("better", margin="20%")
FAMILY = [claim("no-worse", margin=MARGIN, at={"level": level}) for level in range(LEVELS)]
CLEAR_LEADS = np.repeat([0.0, 100.0], LEVELS // 2)[:, None]


def covers_margin(finding: Finding) -> bool:
    [found] = finding.comparisons
    return found.low <= MARGIN <= found.high


def trial(draw: Draw, seeds: int, rng: np.random.Generator) -> dict[str, bool]:
    """One experiment of each kind. A claim exactly on its margin deserves no verdict."""
    own, alike = draw(rng, (2, LEVELS, seeds))
    steady = rng.normal(1, 0.05, (LEVELS, seeds))
    mean = band(own[0])
    [like] = judge([NO_WORSE], samples_of({"a": own[:1] + MARGIN, "b": alike[:1]}))
    [unlike] = judge([NO_WORSE], samples_of({"a": own[:1] + MARGIN, "b": steady[:1]}))
    [ranged] = judge([MUCH_BETTER], samples_of({"a": 0.8 * own, "b": alike}))
    family = judge(FAMILY, samples_of({"a": own + MARGIN - CLEAR_LEADS, "b": alike}))
    return {
        "Covers a mean": bool(mean.low <= 1 <= mean.high),
        "Covers a difference, like rival": covers_margin(like),
        "Covers a difference, steady rival": covers_margin(unlike),
        "False support, like rival": like.verdict == SUPPORTED,
        "False support, steady rival": unlike.verdict == SUPPORTED,
        "False verdict over 10 points": ranged.verdict != INCONCLUSIVE,
        "Any false verdict among 10 claims": any(
            finding.verdict != INCONCLUSIVE for finding in family[: LEVELS // 2]
        ),
    }


def separates_equals(seeds: int, rng: np.random.Generator) -> bool:
    """Whether the ranking of 12 equal methods rules out a place for any of them."""
    scores = {f"method {index}": rng.random((1, seeds)) for index in range(12)}
    return bool((ranking_table([samples_of(scores)])["best_place"] > 1).any())


def calls_an_equal_worse(seeds: int, rng: np.random.Generator) -> bool:
    """Whether a given one of 6 equally good methods is called worse, beside 6 poor ones."""
    scores = {
        f"method {index}": rng.normal(10 * (index // 6), 1, (1, seeds)) for index in range(12)
    }
    return standings(samples_of(scores), 0)[0].standing == BEHIND


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = range(parser.parse_args().trials)
    rng = np.random.default_rng(0)

    rows: dict[str, list[str]] = {}
    for draw in SCORES.values():
        outcomes = [[trial(draw, seeds, rng) for _ in trials] for seeds in SEEDS]
        for name in outcomes[0][0]:
            shares = (np.mean([outcome[name] for outcome in each]) for each in outcomes)
            rows.setdefault(name, []).append(" / ".join(f"{100 * share:.1f}" for share in shares))
    print(f"| % at {' / '.join(map(str, SEEDS))} seeds | {' | '.join(SCORES)} |")
    print("| --- " * (len(SCORES) + 1) + "|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")
    for seeds in SEEDS:
        share = np.mean([separates_equals(seeds, rng) for _ in trials])
        print(f"The ranking separates equal methods in {share:.1%} of trials at {seeds} seeds.")
    rng = np.random.default_rng(1)
    for seeds in SEEDS:
        share = np.mean([calls_an_equal_worse(seeds, rng) for _ in trials])
        print(f"One of the best methods is called worse in {share:.1%} of trials at {seeds} seeds.")


if __name__ == "__main__":
    main()
