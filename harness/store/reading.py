"""Reads a manifest's results out of the store."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from harness.suite.plan import Plan as Manifest

from .champion import Champion, load_champion
from .curves import load_curves
from .index import Index
from .layout import Artifact, Entry, Tag
from .pictures import read_pictures
from .results import RUN_COLUMNS, Results


def read_champion(index: Index, run_id: str) -> Champion:
    return load_champion(index.store.artifacts.fetch(index.by_id[run_id], Artifact.CHAMPION))


def read_results(index: Index, manifest: Manifest) -> Results:
    runs = pd.DataFrame(_rows(index, manifest))
    metrics = sorted(set(runs.columns) - set(RUN_COLUMNS))
    counts = {"seed": "int64", "evaluations": "Int64", "invalid": "Int64", "reused": "bool"}
    return Results(
        manifest,
        runs.reindex(columns=[*RUN_COLUMNS, *metrics]).astype(counts),
        lambda run_id: load_curves(
            index.store.artifacts.fetch(index.by_id[run_id], Artifact.CURVES)
        ),
        lambda run_id: read_champion(index, run_id).matrices,
        lambda run_id: read_pictures(index, run_id),
    )


def _rows(index: Index, manifest: Manifest) -> Iterator[dict[str, Any]]:
    for experiment in manifest.experiments:
        for cell in experiment.cells:
            labels = {"experiment": experiment.name, "method": cell.method, "point": cell.point}
            for seed, key, run_id, reused in zip(
                experiment.seeds, cell.keys, cell.run_ids, cell.reused, strict=True
            ):
                entry = index.by_id.get(run_id or "")
                if entry is None or (entry.is_finished and not index.is_whole(entry)):
                    entry = index.ended(key)
                if entry is not None:
                    own = {"seed": seed, "reused": reused, "run_id": entry.run_id}
                    yield labels | own | _outcome(index, entry)


def _outcome(index: Index, entry: Entry) -> dict[str, Any]:
    if not entry.is_finished:
        return {"status": "failed", "failure": entry.tags.get(Tag.FAILURE, "")}
    result = json.loads(index.store.artifacts.fetch(entry, Artifact.RESULT).read_bytes())
    totals = {name: value for name, value in result.items() if name in RUN_COLUMNS}
    return {"status": "finished", "failure": "", **totals, **result["metrics"]}
