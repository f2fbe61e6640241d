"""The names under which things are stored. A change here needs a new `FORMAT` and a migration."""

from collections.abc import Mapping
from dataclasses import dataclass

FORMAT = 1
COMMANDS = "harness commands"
"""The experiment that holds a manifest for each command."""


class Tag:
    FORMAT = "harness.format"
    KIND = "harness.kind"
    OWNER = "harness.owner"
    KEY = "harness.key"
    SETTING = "harness.setting"
    CONTENTS = "harness.contents"
    FAILURE = "harness.failure"
    SUPERSEDED = "harness.superseded_by"
    SUITE = "harness.suite"


class Kind:
    SEED = "seed"
    SUMMARY = "summary"
    MANIFEST = "manifest"


class Artifact:
    RESULT = "result.json"
    CURVES = "curves.npz"
    CHAMPION = "champion"
    PICTURES = "pictures"
    TRACEBACK = "traceback.txt"
    MANIFEST = "manifest.json"


INDEXED_TAGS = (
    *(Tag.FORMAT, Tag.KIND, Tag.OWNER, Tag.KEY),
    *(Tag.SETTING, Tag.FAILURE, Tag.SUPERSEDED, Tag.SUITE),
)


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
