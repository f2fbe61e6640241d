"""Runs' curves, read one at a time and never padded to the budget."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from harness.api.arrays import Array
from harness.store.results import Results
from harness.suite.claims import TO_LEVEL

from .stats import Band, band

SPENT = ("evaluations", "cpu_seconds")
_RUN = ["experiment", "method", "point", "seed"]


def mean_curves(
    results: Results, run_ids: Iterable[str], generations: ArrayLike
) -> dict[str, Band]:
    """Each metric's mean over the runs, at some generations, which count from 1."""
    curves = sample_curves(results, run_ids, {"generation": np.asarray(generations)})
    return {name: band(values) for (_, name), values in curves.items()}


def sample_curves(
    results: Results,
    run_ids: Iterable[str],
    budgets: Mapping[str, Array],
    metrics: Collection[str] = (),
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


def curves_table(results: Results) -> pd.DataFrame:
    """A row for each finished run and each generation that it ran."""
    runs = results.runs[results.runs["status"] == "finished"]
    curves = [pd.DataFrame(results.read_curves(run_id)) for run_id in runs["run_id"]]
    table = pd.concat(curves or [pd.DataFrame()])
    labels = runs[_RUN].iloc[np.repeat(np.arange(len(runs)), [len(each) for each in curves])]
    table = table.assign(generation=table.index + 1).reset_index(drop=True)
    table = table.reindex(columns=list(dict.fromkeys(["generation", *SPENT, *table])))
    return labels.reset_index(drop=True).join(table)


def level_table(results: Results) -> pd.DataFrame:
    """For the runs of experiments with a level: whether each got there, and what that took."""
    runs, rows = results.runs, {}
    for experiment in results.manifest.experiments:
        if (level := experiment.level) is None:
            continue
        sign = -1 if experiment.score.minimize else 1
        own = runs[(runs["experiment"] == experiment.name) & (runs["status"] == "finished")]
        for index, run in own[["run_id", "score", *SPENT]].to_dict("index").items():
            curve = pd.DataFrame(results.read_curves(run["run_id"]))
            hits = curve[sign * curve[f"test/{experiment.score.name}"] >= sign * level]
            if len(hits):
                rows[index] = [1, *hits.iloc[0].reindex(SPENT)]  # old runs have no times
            elif sign * run["score"] >= sign * level:  # a recommendation may beat every champion
                rows[index] = [1, *(run[cost] for cost in SPENT)]
            else:
                rows[index] = [0, np.nan, np.nan]
    columns = ["reached_level", *TO_LEVEL] if rows else []
    return pd.DataFrame.from_dict(rows, "index", float, columns)
