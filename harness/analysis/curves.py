"""Runs' curves, read one at a time and never padded to the budget."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from harness.api.arrays import Array
from harness.store.results import Results

from .stats import Band, band


def mean_curves(
    results: Results, run_ids: Sequence[str], generations: ArrayLike
) -> dict[str, Band]:
    """Each metric's mean over the runs, at some generations, which count from 1."""
    curves = sample_curves(results, run_ids, {"generation": np.asarray(generations)})
    return {name: band(values) for (_, name), values in curves.items()}


def sample_curves(
    results: Results,
    run_ids: Sequence[str],
    budgets: Mapping[str, Array],
    metrics: Sequence[str] | None = None,
) -> dict[tuple[str, str], Array]:
    """For each kind of budget and each metric, `(runs, budgets)`: where each run stood by then.

    A run that has ended keeps its last value. Before its first generation it has NaN.
    """
    rows = defaultdict(list)
    for run_id in run_ids:
        records = results.read_curves(run_id)
        names = records.dtype.names or ()
        for kind, amounts in budgets.items():
            if kind == "generation":
                latest = np.minimum(amounts, len(records)) - 1
            elif kind in names:
                latest = np.searchsorted(records[kind], amounts, side="right") - 1
            else:
                continue
            for name in (name for name in metrics or names if name in names):
                rows[kind, name].append(np.where(latest < 0, np.nan, records[name][latest]))
    return {key: np.array(values) for key, values in rows.items()}
