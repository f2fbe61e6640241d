"""What the store holds for one manifest, in the form that the analysis reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from harness.api.arrays import Array
from harness.suite.plan import Plan

RUN_COLUMNS = [
    *("experiment", "method", "point", "seed", "status", "score", "evaluations", "cpu_seconds"),
    *("reused", "run_id", "invalid", "failure"),
]


@dataclass(frozen=True)
class Results:
    manifest: Plan

    runs: pd.DataFrame
    """A row for each run that has ended; one that has not has no row.

    After `RUN_COLUMNS` come the final metrics, NaN where a run has none: `train/<metric>`,
    `test/<metric>`, `genome/<metric>` and `transfer/<parameter>_<value>/<metric>`.
    """

    read_curves: Callable[[str], Array]
    """A finished run's record array: a field for each metric, an entry for each generation."""

    read_weights: Callable[[str], dict[str, Array]]
    """A finished run's answer, as a `(sources, targets)` matrix for each block."""

    read_pictures: Callable[[str], list[Path]]
    """The PNG and GIF files that have been drawn of a run's answer; maybe none."""

    def curves(self, run_ids: Sequence[str], generations: int) -> dict[str, Array]:
        """Each metric as `(runs, generations)`. A run that ended early keeps its last value."""
        curves: dict[str, Array] = {}
        for row, run_id in enumerate(run_ids):
            records = self.read_curves(run_id)
            held = np.minimum(np.arange(generations), len(records) - 1)
            for name in records.dtype.names or ():
                if name not in curves:
                    curves[name] = np.full((len(run_ids), generations), np.nan)
                curves[name][row] = records[name][held]
        return curves
