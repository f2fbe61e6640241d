"""What the store holds for one manifest, in the form that the analysis reads."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from harness.api.arrays import Array
from harness.suite.plan import Plan

RUN_COLUMNS = [
    *("experiment", "method", "point", "seed", "status", "score", "evaluations", "cpu_seconds"),
    *("reused", "run_id", "invalid", "failure", "published"),
]


@dataclass(frozen=True)
class Results:
    manifest: Plan

    runs: pd.DataFrame
    """A row for each run that has ended; one that has not has no row.

    After `RUN_COLUMNS` come the final metrics, NaN where a run has none: `train/<metric>`,
    `test/<metric>`, `genome/<metric>` and `transfer/<parameter>_<value>/<metric>`. Then
    `reference/<line>` has the reference lines of the run's own task, unless the run is too old.
    """

    read_curves: Callable[[str], Array]
    """A finished run's record array: a field for each metric, an entry for each generation."""

    read_weights: Callable[[str], dict[str, Array]]
    """A finished run's answer, as a `(sources, targets)` matrix for each block."""

    read_pictures: Callable[[str], list[Path]]
    """The PNG and GIF files that have been drawn of a run's answer; maybe none."""
