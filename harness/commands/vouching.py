"""Finds the published runs that can stand for a command's: see docs/publishing.md."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from rich.console import Console

from harness.analysis.wording import count, listing
from harness.engine import machine, probes
from harness.engine.pool import Pool
from harness.engine.records import Failure
from harness.engine.snapshot import Snapshot
from harness.registry.choice import Choice
from harness.registry.inputs import Inputs
from harness.store.layout import COMMANDS, PUBLISHED_SECONDS
from harness.store.published import Offer, Published, PublishedRun
from harness.store.reuse import Reuse
from harness.suite.plan import Plan
from harness.suite.runs import Recipe, Run

_TRIES_ELSEWHERE = 3
"""Another kind of processor sends some runs another way. A change to the search sends all."""
_SET_ASIDE = (
    "Published runs are made again, as an earlier command with --fresh has asked. To take them as "
    f"published, delete that command's run from the MLflow experiment {COMMANDS!r}."
)


@dataclass
class Candidate:
    """A recipe that has published runs."""

    recipe: Recipe
    cell: int
    runs: list[tuple[Run, PublishedRun]] = field(default_factory=list)
    task_inputs: Inputs = field(default_factory=dict)
    objection: str = ""


class Vouching:
    def __init__(self, published: Published, pool: Pool, snapshot: Snapshot) -> None:
        self._published, self._pool, self._snapshot = published, pool, snapshot

    def offers(self, plan: Plan, reuse: Reuse | None, console: Console) -> dict[str, Offer]:
        """By the key of the run that each can stand for. What the store has needs none."""
        lacking = [run for run in plan.runs() if not (reuse and reuse.stored(run))]
        awaited = {run.key for run in lacking if reuse and reuse.awaits_fresh(run)}
        if self.candidates(run for run in lacking if run.key in awaited):
            console.print(_SET_ASIDE, style="yellow")
        candidates = self.candidates(run for run in lacking if run.key not in awaited)
        self.probe_tasks(candidates)
        changed: dict[tuple[str, str], list[Candidate]] = {}
        for each in candidates:
            code = self._published.contents.cells[each.cell].code
            if not each.objection and not self._snapshot.has_code(each.recipe, code):
                run = each.runs[0][0]
                changed.setdefault((run.experiment, run.method), []).append(each)
        if changed:
            names = listing(method for _, method in changed)
            console.print(f"The code of {names} is not the published one. Repeating a sample.")
        self.repeat_samples(list(changed.values()))
        objections = Counter(each.objection for each in candidates for _ in each.runs)
        for objection, times in objections.items():
            if objection:
                unused = count(times, "published run")
                console.print(f"{unused} cannot be used: {objection}", style="yellow")
        return dict(pair for each in candidates if not each.objection for pair in self._of(each))

    def candidates(self, runs: Iterable[Run]) -> list[Candidate]:
        found: dict[str, Candidate | None] = {}
        for run in {run.key: run for run in runs}.values():
            if (key := run.recipe.key(0)) not in found:
                cell = self._published.find(run.recipe)
                found[key] = None if cell is None else Candidate(run.recipe, cell)
            if candidate := found[key]:
                candidate.runs += [
                    (run, each)
                    for each in self._published.contents.cells[candidate.cell].runs
                    if each.seed == run.seed and run.allows(each.totals[PUBLISHED_SECONDS])
                ]
        return [each for each in found.values() if each and each.runs]

    def probe_tasks(self, candidates: Sequence[Candidate]) -> None:
        """Object to those whose task no longer gives the values that were published with it."""
        jobs: dict[tuple[int, str], Future[Any]] = {}

        def start(candidate: Candidate, place: int, task: Choice) -> Future[Any]:
            if (key := (place, task.params_digest)) not in jobs:
                job, probe = self._snapshot.job(candidate.runs[0][0]), self._published.probe(place)
                jobs[key] = self._pool.submit(probes.check_probe, job, task, probe, here=True)
            return jobs[key]

        started = [
            (each, start(each, *task))
            for each in candidates
            for task in self._published.tasks(each.cell, each.recipe)
        ]
        for each, job in started:
            if isinstance(found := self._pool.collect(job), Failure):
                each.objection = f"{each.recipe.task.name} now scores differently ({found.cause})"
            else:
                each.task_inputs |= found

    def repeat_samples(self, groups: Sequence[Sequence[Candidate]]) -> None:
        """Object to each group unless the quickest of its runs gives its published curves again."""
        waiting = [(group, self._samples(group)) for group in groups]
        while waiting:
            jobs = [self._repeat(*samples.pop(0)) for _, samples in waiting]
            outcomes = zip(waiting, map(self._pool.collect, jobs), strict=True)
            differing = [each for each, outcome in outcomes if outcome is not True]
            for group in (group for group, samples in differing if not samples):
                for each in group:
                    each.objection = f"{each.recipe.encoding.name} now gives other results"
            waiting = [(group, samples) for group, samples in differing if samples]

    def _samples(self, group: Sequence[Candidate]) -> list[tuple[int, Run, PublishedRun]]:
        runs = [(each.cell, *pair) for each in group for pair in each.runs]
        runs.sort(key=lambda each: each[2].totals[PUBLISHED_SECONDS])
        is_alike = runs[0][2].maker.processor == machine.processor()
        return runs[: 1 if is_alike else _TRIES_ELSEWHERE]

    def _repeat(self, cell: int, run: Run, then: PublishedRun) -> Future[bool | Failure]:
        expected = self._published.curves(cell, run.seed), then.metrics_for(run.recipe)
        return self._pool.submit(probes.repeats, self._snapshot.job(run), *expected, here=True)

    def _of(self, candidate: Candidate) -> Iterator[tuple[str, Offer]]:
        names = self._published.contents.cells[candidate.cell].code | {
            "task": candidate.task_inputs
        }
        dependencies = self._snapshot.as_now(candidate.recipe, names)
        for run, then in candidate.runs:
            yield (
                run.key,
                Offer(then, self._published.curves(candidate.cell, run.seed), dependencies),
            )
