"""Ranks the methods of each family of experiments."""

from collections import defaultdict
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from harness.api.arrays import Array
from harness.store.layout import PUBLISHED_SECONDS

from .samples import Samples
from .standings import places
from .stats import ALPHA, LEAST_SEEDS, band, holm, tails

_COLUMNS = [
    *("family", "method", "place", "best_place", "worst_place", "mean_rank", "low", "high"),
    *("wins", "problems", "seeds", "parameters", "cpu_seconds", PUBLISHED_SECONDS, "note"),
]


class _Problem(NamedTuple):
    """One experiment at one point."""

    samples: Samples
    point: int

    def pick(self, values: Array, methods: list[str]) -> Array:
        """`(methods, seeds)` out of `(all methods, points, seeds)`."""
        return values[[self.samples.methods.index(method) for method in methods], self.point]


def ranking_table(experiments: list[Samples]) -> pd.DataFrame:
    families: dict[str, list[_Problem]] = defaultdict(list)
    for samples in experiments:
        problems = (_Problem(samples, point) for point in range(len(samples.points)))
        if samples.experiment.family:
            families[samples.experiment.family] += [
                each for each in problems if samples.entrants(each.point)
            ]
    rows = [
        {"family": family, "note": "", **row}
        for family, problems in families.items()
        for row in _rank_family(problems)
    ]
    whole = ["place", "best_place", "worst_place", "wins", "problems", "seeds"]
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(whole, "Int64"))


def _rank_family(problems: list[_Problem]) -> list[dict[str, Any]]:
    entrants = [problem.samples.entrants(problem.point) for problem in problems]
    everyone = list(dict.fromkeys(label for labels in entrants for label in labels))
    methods = [label for label in everyone if all(label in labels for labels in entrants)]
    unranked = [
        {"method": label, "note": "not ranked: it has not run on every problem"}
        for label in everyone
        if label not in methods
    ]
    if not methods:
        return unranked

    ranks = _mean_ranks(problems, methods)
    mean, low, high = band(ranks)
    if len(ranks) < LEAST_SEEDS:
        low = high = np.full(len(methods), np.nan)
    ahead = _shown_ahead(ranks)
    leads = [
        (places(p.pick(p.samples.costs, methods), p.pick(p.samples.failed, methods)) == 1)
        & np.isfinite(p.pick(p.samples.costs, methods)).any(axis=1)
        for p in problems
    ]
    table = pd.DataFrame(
        {
            "method": methods,
            "place": pd.Series(mean).rank(method="min"),
            "best_place": 1 + ahead.sum(axis=0),
            "worst_place": len(methods) - ahead.sum(axis=1),
            "mean_rank": mean,
            "low": np.maximum(low, 1),
            "high": np.minimum(high, len(methods)),
            "wins": np.sum(leads, axis=0),
            "problems": len(problems),
            "seeds": len(ranks),
            "parameters": _overall_mean(problems, methods, "genome/parameters"),
            "cpu_seconds": _overall_mean(problems, methods, "cpu_seconds"),
            PUBLISHED_SECONDS: _overall_mean(problems, methods, PUBLISHED_SECONDS),
        }
    )
    ranked = table.sort_values("place", kind="stable").to_dict("records")
    return [{str(key): value for key, value in row.items()} for row in ranked] + unranked


def _mean_ranks(problems: list[_Problem], methods: list[str]) -> Array:
    """`(seeds, methods)`: the mean over the problems, for each seed whose runs have all ended.

    Problems with one seed may share random numbers, so the seed is the unit of the statistics.
    A failed run ranks last.
    """
    seeds = min(len(problem.samples.experiment.seeds) for problem in problems)
    ranks, complete = np.zeros((seeds, len(methods))), np.ones(seeds, dtype=bool)
    for problem in problems:
        costs = problem.pick(problem.samples.costs, methods)[:, :seeds]
        ranks += pd.DataFrame(costs.T).rank(axis=1, na_option="bottom").to_numpy()
        complete &= (problem.pick(problem.samples.status, methods)[:, :seeds] != "").all(axis=0)
    return np.asarray(ranks[complete] / len(problems))


def _shown_ahead(ranks: Array) -> Array:
    """`[i, j]` says that method i is ahead of j, with Holm's correction over all pairs."""
    seeds, methods = ranks.shape
    ahead = np.zeros((methods, methods), dtype=bool)
    if seeds < LEAST_SEEDS:
        return ahead
    pairs = list(combinations(range(methods), 2))
    leads = [ranks[:, second] - ranks[:, first] for first, second in pairs]
    adjusted = holm([min(1.0, 2 * min(tails(lead))) if lead.any() else 1.0 for lead in leads])
    for pair, lead, p in zip(pairs, leads, adjusted, strict=True):
        ahead[pair if lead.mean() > 0 else pair[::-1]] = p <= ALPHA
    return ahead


def _overall_mean(problems: list[_Problem], methods: list[str], metric: str) -> Array:
    values = [
        problem.pick(problem.samples.metrics[metric], methods).T
        for problem in problems
        if metric in problem.samples.metrics
    ]
    return band(np.concatenate([np.empty((0, len(methods))), *values])).mean
