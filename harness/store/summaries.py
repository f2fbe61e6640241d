"""A comparison's runs. One is replaced when its seeds change, and hands on what users added."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from harness.suite.runs import digest_json

from .colours import choose_colour
from .index import Index
from .layout import WHOLE_SWEEP, Entry, Kind, Tag
from .members import Member, read_members, save_members
from .notes import note_tags, plain
from .tracking import if_permitted

Labels = tuple[str, str]
"""A method's and a point's."""


@dataclass(frozen=True)
class Summary:
    """A method at one point, or over a whole sweep. It is stored in its run's tag."""

    method: str
    point: str
    is_reference: bool
    mean: float
    seeds: int
    failed: int
    missing: int
    values: dict[str, Any] = field(default_factory=dict)
    """The point's."""
    inputs: dict[str, str] = field(default_factory=dict)
    """A digest of each of the task's input files."""

    @property
    def lacks(self) -> str:
        counts = {"failed": self.failed, "missing": self.missing}
        return ", ".join(f"{count} {what}" for what, count in counts.items() if count)

    def name(self, is_outdated: bool = False) -> str:
        name = self.method if self.point == WHOLE_SWEEP else f"{self.method} {self.point}".strip()
        remarks = ", ".join(filter(None, ["out of date" * is_outdated, self.lacks]))
        return f"{name} ({remarks})" if remarks else name


@dataclass(frozen=True)
class Content:
    """What a summary's run holds. It is worked out only if the stored run is out of date."""

    note: str
    points: Iterable[tuple[str, int, float]]
    params: Mapping[str, Any]
    seconds: float
    published: str
    """Which of its seeds were not run here, if any."""


def summary_of(entry: Entry) -> Summary:
    return Summary(**json.loads(entry.tags[Tag.SUMMARY]))


class Summaries:
    """Those of one comparison. The store's lock must be held."""

    def __init__(self, index: Index, name: str, experiment_id: str, experiment: str) -> None:
        self._experiment = experiment
        self._index, self._store, self._name = index, index.store, name
        own = [each for each in index.of_kind(Kind.SUMMARY) if each.experiment_id == experiment_id]
        self.has_leftovers = any(entry.tags.get(Tag.SUPERSEDED) for entry in own)
        """Whether a server has refused to delete a run that was replaced."""
        self._members: dict[str, list[Member]] = {}
        self.entries: dict[Labels, Entry] = {}
        for entry in own:
            if entry.status in ("FINISHED", "FAILED") and not entry.tags.get(Tag.SUPERSEDED):
                labels = self._labels(entry)
                if twin := self.entries.get(labels):  # a command was killed between two steps
                    self._remove(twin, entry)
                self.entries[labels] = entry

    def summary(self, labels: Labels) -> Summary | None:
        """A run of format 1 has none."""
        entry = self.entries.get(labels)
        return summary_of(entry) if entry and Tag.SUMMARY in entry.tags else None

    def members(self, labels: Labels) -> list[Member]:
        entry = self.entries.get(labels)
        if not entry or Tag.SUMMARY not in entry.tags:
            return []
        if entry.run_id not in self._members:
            self._members[entry.run_id] = read_members(self._index, entry)
        return self._members[entry.run_id]

    def current(self) -> dict[Labels, Summary]:
        return {labels: each for labels in self.entries if (each := self.summary(labels))}

    def put(
        self,
        summary: Summary,
        members: Sequence[Member],
        basis: object,
        colour: str,
        content: Callable[[], Content],
    ) -> Entry:
        """Have the comparison show this. `basis` is whatever else its content depends on."""
        labels, record = (summary.method, summary.point), json.dumps(asdict(summary))
        key = digest_json([record, [member.run_id for member in members], basis])
        before = self.entries.get(labels)
        if before and before.tags[Tag.KEY] == key:
            self.mark(before, is_outdated=False)
            return before
        made, store = content(), self._store
        old = store.backend.details(before.run_id).tags if before else {}
        tags = {k: v for k, v in old.items() if not k.startswith("harness.") and k != Tag.NAME}
        origin = f"Published, and not run here: {plain(made.published)}.\n\n" * bool(made.published)
        tags |= note_tags(origin + made.note, old) | {Tag.KEY: key, Tag.SUMMARY: record}
        tags |= {Tag.PUBLISHED: made.published} if made.published else {}
        tags |= {"experiment": self._experiment, "method": labels[0]}
        tags |= {"point": labels[1], Tag.COLOUR: self._colour(labels, colour)}
        entry = store.create_run(self._name, summary.name(), Kind.SUMMARY, tags)
        store.log(entry, made.points, made.params)
        save_members(store.artifacts.stage(entry), members)
        store.artifacts.publish(entry)
        has_failed = summary.failed and not summary.seeds
        store.set_status(entry, "FAILED" if has_failed else "FINISHED", made.seconds)
        self._index.add(entry)
        self.entries[labels] = entry
        if before:
            self._remove(before, entry)
        return entry

    def relabel(self, old: str, new: str) -> None:
        """Let the runs of a method that has been renamed be replaced by those of its new name."""
        for method, point in [labels for labels in self.entries if labels[0] == old]:
            self.entries[new, point] = self.entries.pop((method, point))

    def mark(self, entry: Entry, is_outdated: bool) -> None:
        if bool(entry.tags.get(Tag.OUTDATED)) != is_outdated:
            with if_permitted():
                self._store.set_tag(entry, Tag.NAME, summary_of(entry).name(is_outdated))
                self._store.set_tag(entry, Tag.OUTDATED, "true" * is_outdated)

    def _labels(self, entry: Entry) -> Labels:
        if Tag.SUMMARY in entry.tags:
            return summary_of(entry).method, summary_of(entry).point
        tags = self._store.backend.details(entry.run_id).tags
        return tags.get("method", ""), tags.get("point", "")

    def _colour(self, labels: Labels, wish: str) -> str:
        """A method keeps the colour that it has, which a user may have chosen."""
        colours = {
            key: entry.tags[Tag.COLOUR]
            for key, entry in self.entries.items()
            if entry.tags.get(Tag.COLOUR, "#000000") != "#000000"  # unseen in dark mode
        }
        own = [colour for (method, _), colour in colours.items() if method == labels[0]]
        return colours.get(labels) or (own[0] if own else choose_colour(wish, {*colours.values()}))

    def _remove(self, entry: Entry, successor: Entry) -> None:
        with if_permitted():
            self._store.backend.delete_run(entry.run_id)
            del self._index.by_id[entry.run_id]
            return
        with if_permitted():
            self._store.set_tag(entry, Tag.SUPERSEDED, successor.run_id)
            self.has_leftovers = True
