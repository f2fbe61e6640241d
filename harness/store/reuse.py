"""The rule: a stored run or checkpoint is used only if running now would give the same result."""

import pickle
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from harness.engine.records import Progress
from harness.engine.snapshot import Snapshot
from harness.suite.runs import Run

from .artifacts import Damaged
from .index import Index
from .layout import PUBLISHED_SECONDS, Entry, Kind, Tag
from .outcomes import read_outcome
from .plans import read_roster


class Reuse:
    def __init__(
        self, index: Index, snapshot: Snapshot, is_fresh: bool, published: Collection[str] = ()
    ) -> None:
        """`published` has the digest of each run in the suite's published results."""
        self.index, self.is_fresh, self._snapshot = index, is_fresh, snapshot
        self._published = published
        self.checkpoints = index.store.location.folder / "checkpoints"
        self._retired: set[str] = set()
        for entry in index.of_kind(Kind.PLAN):
            with suppress(Damaged):
                if entry.is_finished and Tag.FRESH in entry.tags and index.store.owns(entry):
                    self._retired.update(read_roster(index, entry).retired)

    def stored(self, run: Run) -> Entry | None:
        candidates = () if self.is_fresh else self._usable(self.index.finished(run.key))
        return next((entry for entry in candidates if not self._objection(run, entry)), None)

    def awaits_fresh(self, run: Run) -> bool:
        """Whether a command with `--fresh` has set out to make it, and none has made it since."""
        made = (entry.run_id for entry in self.index.finished(run.key))
        return run.key in self._retired and self._retired.issuperset(made)

    def checkpoint(self, run: Run) -> Progress | None:
        progress = self.read_checkpoint(run.key)
        is_stale = progress and self._snapshot.why_stale(run.recipe, progress.dependencies)
        return None if is_stale else progress

    def read_checkpoint(self, key: str) -> Progress | None:
        with suppress(Exception):  # missing or damaged: either way the run starts again
            progress: Progress = pickle.loads((self.checkpoints / key).read_bytes())
            return replace(progress)  # which refuses what is not one of this version's
        return None

    def why_again(self, run: Run) -> str | None:
        """For a run that is not stored: what is wrong with the last time that it finished."""
        earlier = self._usable(self.index.finished(run.key)[::-1] or self.index.predecessors(run))
        if self.is_fresh or not earlier:
            return None
        entry, owners = earlier[-1], [choice for choice in run.recipe.choices if choice.files]
        if owners and entry.tags[Tag.KEY] != run.key and entry.tags[Tag.FORMAT] != "1":
            names = ", ".join({file.origin.name: 0 for each in owners for file in each.files})
            return f"{owners[0].name} has changed ({names})"
        return self._objection(run, entry) or "their parameters have changed"

    def was_made_here(self, run: Run) -> bool:
        return any(Tag.PUBLISHED not in each.tags for each in self.index.finished(run.key))

    def _usable(self, entries: list[Entry]) -> list[Entry]:
        """A published run stands in only for a suite whose file has that very run."""
        return [
            each
            for each in entries
            if Tag.PUBLISHED not in each.tags or each.tags.get(Tag.RECORD) in self._published
        ]

    def _objection(self, run: Run, entry: Entry) -> str | None:
        if entry.run_id in self._retired:
            return "an earlier command with --fresh set them aside"
        try:
            outcome = read_outcome(self.index, entry)
        except Damaged as error:
            return "their " + str(error).rpartition(f"{entry.run_id}/")[2].removeprefix(
                "artifacts/"
            )
        if "dependencies" not in outcome:
            return "an earlier version stored them, without what they depend on"
        if not run.allows(outcome.get(PUBLISHED_SECONDS, outcome.get("seconds", 0))):
            return "they took longer than the time limit"
        read = outcome["dependencies"]
        if "imported_from" in outcome:
            read = self._snapshot.as_if_here(run.recipe, read, outcome["imported_from"])
        return self._snapshot.why_stale(run.recipe, read)
