"""The tables with a row for each method and point."""

from typing import Final

import numpy as np
import pandas as pd

from harness.api.arrays import Array

from .samples import Samples
from .standings import standings
from .stats import Band, band

_SIDES: Final = ("left", "right")
_TRANSFER_COLUMNS = ["experiment", "method", "point", "metric", "seeds", "mean", "low", "high"]


def over_seeds(values: Array) -> Band:
    """`(methods, points, seeds)` as a band of `(methods, points)`."""
    return band(np.moveaxis(values, -1, 0))


def summary_table(experiments: list[Samples]) -> pd.DataFrame:
    """The score's mean and interval, what they rest on, and the mean of every other metric."""
    return pd.concat([_summarize(samples) for samples in experiments], ignore_index=True)


def _summarize(samples: Samples) -> pd.DataFrame:
    experiment = samples.experiment
    halves = pd.DataFrame(samples.scores.reshape(-1, len(experiment.seeds)) / 2)  # no overflow
    table = _estimates(samples, "score").assign(
        metric=experiment.score.name,
        median=2 * halves.median(axis=1),
        missing=np.isnan(samples.scores).sum(axis=2).ravel(),
        failed=samples.failed.sum(axis=2).ravel(),
        population=experiment.population,
        generations=experiment.generations,
        note=experiment.note,
    )
    by_point = [standings(samples, point) for point in range(len(samples.points))]
    by_method = pd.DataFrame([each for row in zip(*by_point, strict=True) for each in row])
    table = table.join(by_method.astype({"place": "Int64"}))
    others = (name for name in samples.metrics if name != "score")
    means = pd.DataFrame({name: over_seeds(samples.metrics[name]).mean.ravel() for name in others})
    return table.join(means)


def transfer_table(experiments: list[Samples]) -> pd.DataFrame:
    """The score of each method's answers on the other substrates that they were developed on."""
    tables = [
        _estimates(samples, name)
        for samples in experiments
        for name in samples.metrics
        if name.startswith("transfer/") and name.endswith(f"/{samples.experiment.score.name}")
    ]
    return (
        pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_TRANSFER_COLUMNS)
    )


def chances_table(experiments: list[Samples]) -> pd.DataFrame:
    """The chance that a run of one method beats a run of another. A tie counts half."""
    rows = []
    for samples in experiments:
        costs, methods = np.where(samples.failed, np.inf, samples.costs), samples.methods
        for point, label in enumerate(samples.points):
            ended = ~np.isnan(costs[:, point])
            present = np.flatnonzero(ended.any(axis=1)).tolist()
            for own in present:
                ordered = np.sort(costs[own, point][ended[own]])
                beaten = np.mean([ordered.searchsorted(costs[:, point], s) for s in _SIDES], axis=0)
                chances = (beaten * ended).sum(axis=1) / ended.sum(axis=1).clip(1) / len(ordered)
                cell = samples.experiment.name, label, methods[own]
                rows += [
                    (*cell, methods[rival], chances[rival]) for rival in present if rival != own
                ]
    return pd.DataFrame(rows, columns=["experiment", "point", "method", "than", "chance"])


def _estimates(samples: Samples, metric: str) -> pd.DataFrame:
    values = samples.metrics[metric]
    return pd.DataFrame(
        {
            "experiment": samples.experiment.name,
            "method": [method for method in samples.methods for _ in samples.points],
            "point": samples.points * len(samples.methods),
            "metric": metric,
            "seeds": np.isfinite(values).sum(axis=2).ravel(),
            **{name: part.ravel() for name, part in over_seeds(values)._asdict().items()},
        }
    )
