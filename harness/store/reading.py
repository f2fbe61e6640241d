"""Reads a command's results out of the store."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from harness.api.arrays import Array
from harness.suite.plan import Plan

from .artifacts import Damaged
from .curves import load_curves
from .index import Index
from .layout import Artifact, Entry, Tag
from .outcomes import TOTALS, read_champion, read_outcome
from .pictures import read_pictures
from .plans import read_roster
from .results import RUN_COLUMNS, Results


def read_results(index: Index, plan: Plan, command: Entry, problems: list[str]) -> Results:
    """A run with a damaged file counts as not run, and `problems` gains a line that names it."""
    runs = pd.DataFrame(_rows(index, plan, command, problems))
    metrics = sorted(set(runs.columns) - set(RUN_COLUMNS))
    counts = {"seed": "int64", "evaluations": "Int64", "invalid": "Int64", "reused": "bool"}
    runs = runs.reindex(columns=[*RUN_COLUMNS, *metrics]).astype(counts)
    sizes = {experiment.name: experiment.population for experiment in plan.experiments}
    populations = dict(zip(runs["run_id"], runs["experiment"].map(sizes), strict=True))

    def read_curves(run_id: str) -> Array:
        entry = index.by_id[run_id]
        total = read_outcome(index, entry)["evaluations"]
        load = partial(load_curves, population=populations[run_id], evaluations=total)
        return index.store.artifacts.read(entry, Artifact.CURVES, load)

    return Results(
        plan,
        runs,
        read_curves,
        lambda run_id: read_champion(index, run_id).matrices,
        lambda run_id: read_pictures(index, run_id) or [],
    )


def _rows(
    index: Index, plan: Plan, command: Entry, problems: list[str]
) -> Iterator[dict[str, Any]]:
    roster = read_roster(index, command)

    def stands_for(key: str) -> Entry | None:
        if named := index.by_id.get(roster.reused.get(key) or roster.made.get(key) or ""):
            return named
        # The runs of format 1 name no command, and their keys covered their code.
        mine = command.run_id if command.tags[Tag.FORMAT] != "1" else None
        ended = (each for each in index.with_key(key) if each.status in ("FINISHED", "FAILED"))
        return next((each for each in ended if each.tags.get(Tag.COMMAND) == mine), None)

    for experiment in plan.experiments:
        for cell in experiment.cells:
            labels = {"experiment": experiment.name, "method": cell.method, "point": cell.point}
            for seed, key in zip(experiment.seeds, cell.keys, strict=True):
                if entry := stands_for(key):
                    own = {"seed": seed, "reused": key in roster.reused, "run_id": entry.run_id}
                    own["published"] = entry.tags.get(Tag.PUBLISHED, "")
                    try:
                        yield labels | own | _outcome(index, entry)
                    except Damaged as error:
                        problems.append(str(error))


def _outcome(index: Index, entry: Entry) -> dict[str, Any]:
    if not entry.is_finished:
        return {"status": "failed", "failure": entry.tags.get(Tag.FAILURE, "")}
    result = read_outcome(index, entry)
    totals = {name: value for name, value in result.items() if name in TOTALS}
    return {"status": "finished", "failure": "", **totals, **result["metrics"]}
