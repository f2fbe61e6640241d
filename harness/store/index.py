"""Finds stored runs by their key, and says why a run that looks stored is not."""

import json
from collections import defaultdict

from harness.suite.runs import Run

from .layout import Artifact, Entry, Kind, Tag
from .tracking import Store


class Index:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.by_id = {entry.run_id: entry for entry in store.entries()}
        self._by_key: dict[str, list[Entry]] = defaultdict(list)
        self._by_setting: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.of_kind(Kind.SEED):
            self.add(entry)

    def of_kind(self, kind: str) -> list[Entry]:
        return [entry for entry in self.by_id.values() if entry.tags[Tag.KIND] == kind]

    def add(self, entry: Entry) -> None:
        self.by_id[entry.run_id] = entry
        self._by_key[entry.tags[Tag.KEY]].append(entry)
        self._by_setting[entry.tags[Tag.SETTING]].append(entry)

    def refresh(self, key: str) -> None:
        """Take in what other commands have done with this key."""
        for entry in self.store.entries(key):
            if known := self.by_id.get(entry.run_id):
                known.status, known.tags = entry.status, entry.tags
            else:
                self.add(entry)

    def newest(self, key: str) -> Entry | None:
        return self._by_key[key][-1] if key in self._by_key else None

    def finished(self, key: str) -> Entry | None:
        return next(filter(self.is_whole, reversed(self._by_key.get(key, []))), None)

    def is_whole(self, entry: Entry) -> bool:
        return entry.is_finished and not self.store.artifacts.is_lost(entry, Artifact.RESULT)

    def ended(self, key: str) -> Entry | None:
        """The run that stands for this key: a finished one, or else the last try if it failed."""
        newest = self.newest(key)
        return self.finished(key) or (newest if newest and newest.status == "FAILED" else None)

    def predecessors(self, run: Run) -> list[Entry]:
        """Finished runs with the same parameters and seed, whatever their code was."""
        same = self._by_setting.get(run.recipe.setting(run.seed), [])
        return [entry for entry in same if entry.is_finished]

    def changes(self, run: Run) -> list[str]:
        """What differs from the last time that this run finished."""
        if not (earlier := self.predecessors(run)):
            return []
        if earlier[-1].tags[Tag.KEY] == run.key:
            return ["their stored files are missing"]
        tag = self.store.client.get_run(earlier[-1].run_id).data.tags[Tag.CONTENTS]
        # A plugin of very many files overruns the length of a tag.
        then = json.loads(tag) if tag.endswith("}}") else {}
        changes = []
        for owner, now in run.recipe.contents.items():
            before = then.get(owner, now)
            if names := [name for name in before | now if before.get(name) != now.get(name)]:
                changes.append(f"{owner} has changed ({', '.join(names)})")
        return changes or ["their code has changed"]
