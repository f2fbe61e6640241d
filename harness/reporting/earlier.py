"""Keeps a report that has results which the next one in its folder lacks."""

import csv
import io
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness.analysis.wording import count, listing

from .files import RECORD

_PREFIX = "earlier-"
_MOST_TOLD = 3


class _Run(NamedTuple):
    experiment: str
    budget: str
    method: str
    point: str
    seed: str


class Earlier(NamedTuple):
    keep_in: Path | None
    """Where the folder's present report is to be kept, if anywhere. It may be there already."""
    left_out: dict[Path, str]
    """For the latest kept reports, what they have and the new one has not."""


def compare_with_earlier(folder: Path, files: dict[str, bytes]) -> Earlier:
    new = _runs(files.__getitem__)
    numbered = (
        path for path in folder.glob(f"{_PREFIX}*") if path.name[len(_PREFIX) :].isdecimal()
    )
    places = sorted(numbered, key=lambda path: int(path.name[len(_PREFIX) :]))
    kept, present = {path: _runs_in(path) for path in places}, _runs_in(folder)
    keep_in = None
    if present.keys() - new.keys():
        copies = (path for path in kept if kept[path] == present)
        names = (folder / f"{_PREFIX}{number}" for number in itertools.count(1))
        keep_in = next(itertools.chain(copies, (path for path in names if not path.exists())))
        kept[keep_in] = kept.pop(keep_in, present)
    richer = [path for path in reversed(kept) if kept[path].keys() - new.keys()][:_MOST_TOLD]
    return Earlier(keep_in, {path: _describe(list(kept[path]), set(new)) for path in richer})


def _runs_in(folder: Path) -> dict[_Run, str]:
    try:
        return (
            _runs(lambda name: (folder / name).read_bytes()) if (folder / RECORD).exists() else {}
        )
    except (OSError, ValueError, KeyError, csv.Error):  # it is no whole report
        return {}


def _runs(read: Callable[[str], bytes]) -> dict[_Run, str]:
    """Each run of a report, with its id."""
    summary, runs = (
        csv.DictReader(io.StringIO(read(name).decode("utf-8-sig"), newline=""), restval="")
        for name in ("summary.csv", "runs.csv")
    )
    budgets = {row["experiment"]: f"{row['population']} × {row['generations']}" for row in summary}
    return {
        _Run(
            row["experiment"], budgets[row["experiment"]], *map(row.__getitem__, _Run._fields[2:])
        ): row["run_id"]
        for row in runs
    }


def _describe(old: list[_Run], new: set[_Run]) -> str:
    """Each missing run is told under the largest whole that is missing."""
    experiments, budgets = {run.experiment for run in new}, {run[:2] for run in new}
    methods = {run[:3] for run in new}
    parts: dict[str, list[str]] = {"experiment": [], "budget": [], "method": [], "run": []}
    for run in (run for run in old if run not in new):
        if run.experiment not in experiments:
            parts["experiment"].append(run.experiment)
        elif run[:2] not in budgets:
            parts["budget"].append(f"{run.budget} of {run.experiment}")
        elif run[:3] not in methods:
            parts["method"].append(run.method)
        else:
            parts["run"].append(run.experiment)
    runs = parts.pop("run")
    told = [
        f"the {kind}{'s' * (len(set(names)) > 1)} {listing(names)}"
        for kind, names in parts.items()
        if names
    ]
    told += [f"{count(len(runs), 'further run')} of {listing(runs)}"] if runs else []
    return "; ".join(told)
