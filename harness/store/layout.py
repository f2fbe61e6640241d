"""The names under which things are stored. A change here needs a new `FORMAT` and a migration."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

FORMAT = 2
READABLE_FORMATS = ("1", "2")
"""Format 1 has no digests and no dependencies, and its manifests name their runs."""
COMMANDS = "harness commands"
"""The experiment that holds the plan of each command, and large input files."""
PUBLISHED_SECONDS = "published_cpu_seconds"
"""A published run has this in place of `cpu_seconds`, which is only ever measured here."""
WHOLE_SWEEP = "all"
"""The point of the run that has a method's score at every point."""


class Tag:
    FORMAT = "harness.format"
    KIND = "harness.kind"
    OWNER = "harness.owner"
    KEY = "harness.key"
    SETTING = "harness.setting"
    FAILURE = "harness.failure"
    SUPERSEDED = "harness.superseded_by"
    SUITE = "harness.suite"
    SOURCE = "harness.source"
    COMMAND = "harness.command"
    ORIGIN = "harness.origin"
    PUBLISHED = "harness.published"
    FRESH = "harness.fresh"
    OUTDATED = "harness.out_of_date"
    NAME = "mlflow.runName"
    NOTE = "mlflow.note.content"
    COLOUR = "mlflow.runColor"
    # The UI hides tags that begin like MLflow's own, and these are not for people.
    SUMMARY = "mlflow.harness.summary"
    OWN_NOTE = "mlflow.harness.note"
    CONDITIONS = "mlflow.harness.conditions"
    UNFINISHED = "mlflow.harness.unfinished"
    RECORD = "mlflow.harness.published_record"


class Kind:
    SEED = "seed"
    SUMMARY = "summary"
    PLAN = "manifest"
    INPUT = "input"
    TRIAL = "trial"


class Artifact:
    RESULT = "result.json"
    CURVES = "curves.npz"
    CHAMPION = "champion"
    PICTURES = "pictures"
    TRACEBACK = "traceback.txt"
    PLAN = "manifest.json"
    ROSTER = "runs.json"
    SEEDS = "seeds.csv"
    INPUT = "input"


INDEXED_TAGS = (
    *(Tag.FORMAT, Tag.KIND, Tag.OWNER, Tag.KEY),
    *(Tag.SETTING, Tag.FAILURE, Tag.SUPERSEDED, Tag.SUITE),
    *(Tag.SOURCE, Tag.COMMAND, Tag.FRESH, Tag.ORIGIN),
    *(Tag.SUMMARY, Tag.COLOUR, Tag.OUTDATED, Tag.PUBLISHED, Tag.RECORD),
)


def now() -> int:
    """In milliseconds, as MLflow counts."""
    return time.time_ns() // 1_000_000


@dataclass(slots=True)
class Entry:
    """The little that is kept in memory of each of our MLflow runs."""

    run_id: str
    experiment_id: str
    status: str
    started: int
    artifact_uri: str
    tags: Mapping[str, str]

    @property
    def is_finished(self) -> bool:
        return self.status == "FINISHED"
