"""Shows each trial of a tuning as a run in MLflow, with its settings and its mean score."""

import math
from collections.abc import Mapping
from typing import Any

from harness.suite.runs import digest_json

from .index import Index
from .layout import Kind, Tag


def save_trial(index: Index, experiment: str, trial: Mapping[str, Any]) -> None:
    store, key = (
        index.store,
        digest_json([experiment, trial["method"], trial["trial"], trial["run_ids"]]),
    )
    if any(entry.status != "RUNNING" for entry in index.with_key(key)):
        return
    tags = {Tag.KEY: key, "experiment": trial["experiment"], "method": trial["method"]}
    tags |= {Tag.FAILURE: trial["failure"]} if trial["failure"] else {}
    entry = store.create_run(
        experiment, f"{trial['method']} trial {trial['trial']}", Kind.TRIAL, tags
    )
    store.log(entry, [("score", 0, trial["score"])], {"trial": trial["trial"], **trial["settings"]})
    store.set_status(entry, "FAILED" if math.isnan(trial["score"]) else "FINISHED")
    index.add(entry)
