"""Finds stored runs by their key."""

from collections import defaultdict
from typing import Any

from harness.suite.runs import Run

from .layout import Entry, Kind, Tag
from .tracking import Store


class Index:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.by_id: dict[str, Entry] = {}
        self._by_key: dict[str, list[Entry]] = defaultdict(list)
        self._by_setting: dict[str, list[Entry]] = defaultdict(list)
        self.outcomes: dict[str, dict[str, Any]] = {}
        """The results that have been read and found whole, by run."""
        self.inputs: dict[str, str] = {}
        """The runs that have been found to hold a large input file, by its digest."""
        for entry in store.entries():
            self.add(entry)

    def of_kind(self, kind: str) -> list[Entry]:
        return [entry for entry in self.by_id.values() if entry.tags[Tag.KIND] == kind]

    def add(self, entry: Entry) -> None:
        self.by_id[entry.run_id] = entry
        if entry.tags[Tag.KIND] in (Kind.SEED, Kind.INPUT, Kind.TRIAL):
            self._by_key[entry.tags[Tag.KEY]].append(entry)
            self._by_setting[entry.tags.get(Tag.SETTING, "")].append(entry)

    def refresh(self, key: str) -> None:
        """Take in what other commands have done with this key."""
        for entry in self.store.entries(key):
            if known := self.by_id.get(entry.run_id):
                known.status, known.tags = entry.status, entry.tags
            else:
                self.add(entry)

    def refresh_kind(self, kind: str) -> None:
        """Take in what other commands have added and deleted of a kind that has no keys."""
        for entry in self.of_kind(kind):
            del self.by_id[entry.run_id]
        for entry in self.store.entries():
            if entry.tags[Tag.KIND] == kind or entry.run_id not in self.by_id:
                self.add(entry)

    def with_key(self, key: str) -> list[Entry]:
        """Newest first."""
        return self._by_key.get(key, [])[::-1]

    def newest(self, key: str) -> Entry | None:
        return next(iter(self.with_key(key)), None)

    def finished(self, key: str) -> list[Entry]:
        return [entry for entry in self.with_key(key) if entry.is_finished]

    def predecessors(self, run: Run) -> list[Entry]:
        """Finished runs with the same parameters and seed, whatever they read, oldest first."""
        same = self._by_setting.get(run.recipe.setting(run.seed), [])
        return [entry for entry in same if entry.is_finished]
