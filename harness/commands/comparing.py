"""Adds a command's results to a comparison in MLflow, which keeps those of earlier commands."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from harness.store.artifacts import Damaged
from harness.store.experiments import comparison_for, mark_compared, update
from harness.store.index import Index
from harness.store.layout import WHOLE_SWEEP, Entry, Tag
from harness.store.members import Member, agree, read_alike, scored, widen
from harness.store.results import Results
from harness.store.summaries import Labels, Summaries, Summary
from harness.store.tracking import if_permitted
from harness.store.views import comparison_views, place_of
from harness.suite.plan import Experiment, Method, Point

from .contents import Contents, mean_of


class Comparison:
    """One experiment's. The store's lock must be held."""

    def __init__(self, index: Index, results: Results, experiment: Experiment) -> None:
        self._index, self._experiment, self._title = index, experiment, results.manifest.title
        self._contents = Contents(index, results, experiment)
        self._is_sweep = bool(experiment.points[0].label)
        self._cells = {(cell.method, cell.point): cell for cell in experiment.cells}
        self._own: dict[Labels, list[Member]] = {labels: [] for labels in self._cells}
        rows = results.runs[results.runs["experiment"] == experiment.name]
        columns = [rows[name].tolist() for name in ("method", "point", *Member._fields)]
        for method, point, *member in zip(*columns, strict=True):
            self._own[method, point].append(Member(*member))
        self.name = f"{self._title}/{experiment.name}"
        self.id, self.set_aside = comparison_for(index, self.name, experiment, self._own)
        self._runs = Summaries(index, self.name, self.id, experiment.name)
        self.holds_more = False
        """Whether it has methods, points or seeds that the command has not."""

    def take_in(self, colours: Mapping[str, str], files: Mapping[str, Path]) -> None:
        experiment, fronts = self._experiment, []
        self._follow_renaming()
        # Without a view, the UI lists the newest run first.
        for method in reversed(experiment.methods):
            colour, before = colours[method.label], self._front(method.label)
            wider = [self._put_point(method, each, colour) for each in reversed(experiment.points)]
            if self._is_sweep:
                wider.append(self._put_sweep(method, colour))
            self.holds_more |= any(wider)
            # A smaller report does not take the place of one that has all of the method's seeds.
            if (front := self._front(method.label)) and not (any(wider) and front is before):
                fronts.append(front)
        self._index.store.backend.write_each(partial(self._attach, files), fronts)
        self.holds_more |= any(map(self._is_kept, self._runs.entries))
        self._mark_outdated()
        self._describe()
        mark_compared(self._index.store, self._title, experiment)

    def _attach(self, files: Mapping[str, Path], front: Entry) -> None:
        with if_permitted():
            self._index.store.artifacts.attach(front, files)

    def _front(self, method: str) -> Entry | None:
        """The run that stands for a method in the main view."""
        return self._runs.entries.get((method, WHOLE_SWEEP if self._is_sweep else ""))

    def _is_kept(self, labels: Labels) -> bool:
        return labels not in self._cells and labels[1] != WHOLE_SWEEP

    def _follow_renaming(self) -> None:
        """A new label with the very runs of one that has gone is the same method."""
        known = {method for method, _ in self._runs.entries}
        new = {
            member.run_id: method
            for (method, _), members in self._own.items()
            if method not in known
            for member in members
        }
        for method in sorted(known - {method for method, _ in self._cells}) if new else ():
            cells = [labels for labels in self._runs.entries if labels[0] == method]
            heirs = {new.get(each.run_id) for key in cells for each in self._runs.members(key)[:1]}
            if len(heirs) == 1 and (heir := heirs.pop()) and heir not in known:
                self._runs.relabel(method, heir)
                known.add(heir)

    def _put_point(self, method: Method, point: Point, colour: str, is_wary: bool = False) -> bool:
        """Returns whether the comparison has more seeds there than the command."""
        experiment, labels = self._experiment, (method.label, point.label)
        own, recipe = self._own[labels], self._cells[labels].recipe
        last, before = self._runs.summary(labels), self._runs.members(labels)
        if before and not own:
            return True
        members = widen(self._index, own, before, recipe, is_wary)
        planned = len({*experiment.seeds, *(member.seed for member in members)})
        if last and len(members) > len(own):
            planned = max(planned, last.seeds + last.failed + last.missing)
        inputs = last.inputs if last else {}
        if recipe:
            inputs = {file.name.as_posix(): file.digest for file in recipe.task.files}
        scores = [member.score for member in scored(members)]
        counts = len(scores), len(members) - len(scores), planned - len(members)
        mean = mean_of(scores)
        summary = Summary(*labels, method.uses_target, mean, *counts, point.values, inputs)
        content = partial(self._contents.of_point, method, summary, members)
        try:
            self._runs.put(summary, members, experiment.log_every, colour, content)
        except Damaged:
            if is_wary:
                raise
            return self._put_point(method, point, colour, is_wary=True)
        return len(members) > len(own)

    def _put_sweep(self, method: Method, colour: str) -> bool:
        """Returns whether the comparison has points of the method that the command has not."""
        runs = self._runs
        order = {point.label: place for place, point in enumerate(self._experiment.points)}
        own = [key for key in runs.entries if key[0] == method.label and key[1] != WHOLE_SWEEP]
        points = sorted(
            ((each, key) for key in own if (each := runs.summary(key))),
            key=lambda pair: (place_of(pair[0].values).value, order.get(pair[1][1], -1), pair[1]),
        )
        parts = [(each, runs.entries[key].run_id, runs.members(key)) for each, key in points]
        counts = zip(*((each.seeds, each.failed, each.missing) for each, _ in points), strict=True)
        seeds, failed, missing = map(sum, counts)
        mean = mean_of([each.mean for each, _ in points])
        summary = Summary(
            method.label, WHOLE_SWEEP, method.uses_target, mean, seeds, failed, missing
        )
        members = [member for _, _, some in parts for member in some]
        content = partial(self._contents.of_sweep, method, summary, parts)
        runs.put(summary, members, [run_id for _, run_id, _ in parts], colour, content)
        return len(parts) > len(order)

    def _mark_outdated(self) -> None:
        """Say so where a kept result is from before a change to the task or the harness."""
        shown = self._runs.current()
        models = [(key, each.run_id) for key, own in self._own.items() for each in scored(own)]
        for labels, run_id in models[:1]:
            outdated = set[str]()
            for key in filter(self._is_kept, shown):
                is_current = agree(shown[key].inputs, shown[labels].inputs)
                for member in scored(self._runs.members(key))[:1]:
                    with suppress(Damaged):
                        owners = "task", "harness"
                        is_current &= read_alike(self._index, member.run_id, run_id, owners)
                self._runs.mark(self._runs.entries[key], not is_current)
                outdated |= set() if is_current else {key[0]}
            for key in (key for key in shown if key[1] == WHOLE_SWEEP):
                self._runs.mark(self._runs.entries[key], key[0] in outdated)

    def _describe(self) -> None:
        experiment, runs = self._experiment, self._runs
        shown = {
            labels: each
            for labels, each in runs.current().items()
            if each.point != WHOLE_SWEEP and self._front(each.method)
        }
        points = {point.label: point.values for point in experiment.points}
        points |= {each.point: each.values for _, each in sorted(shown.items())}
        has_published = any(Tag.PUBLISHED in entry.tags for entry in runs.entries.values())
        views = comparison_views(experiment.score, points, runs.has_leftovers, has_published)
        current = [shown[key] for key in shown if not runs.entries[key].tags.get(Tag.OUTDATED)]
        update(self._index.store, self.id, views, self._contents.description(self.id, current))
