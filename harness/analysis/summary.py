"""The tables with a row for each method and point."""

import numpy as np
import pandas as pd

from harness.api.arrays import Array

from .samples import Samples
from .standings import standings
from .stats import Band, band

_TRANSFER_COLUMNS = ["experiment", "method", "point", "metric", "seeds", "mean", "low", "high"]


def over_seeds(values: Array) -> Band:
    """`(methods, points, seeds)` as a band of `(methods, points)`."""
    return band(np.moveaxis(values, -1, 0))


def summary_table(experiments: list[Samples]) -> pd.DataFrame:
    """The score's mean and interval, what they rest on, and the mean of every other metric."""
    return pd.concat([_summarize(samples) for samples in experiments], ignore_index=True)


def _summarize(samples: Samples) -> pd.DataFrame:
    experiment = samples.experiment
    table = _estimates(samples, "score").assign(
        metric=experiment.score.name,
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
