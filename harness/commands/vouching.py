"""Finds the published runs that can stand for a command's: see docs/publishing.md."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rich.console import Console

from harness.analysis.wording import count, listing
from harness.engine import machine, probes
from harness.engine.pool import Pool
from harness.engine.records import Dependencies, Failure
from harness.engine.snapshot import Snapshot
from harness.registry.choice import Choice
from harness.registry.inputs import Inputs
from harness.store.layout import COMMANDS, PUBLISHED_SECONDS
from harness.store.published import Offer, Published, PublishedRun
from harness.store.reuse import Reuse
from harness.suite.plan import Plan
from harness.suite.runs import Recipe, Run

from .progress import format_duration

_TRIES_ELSEWHERE = 3
"""Another kind of processor sends some runs another way. A change to the search sends all."""
_SET_ASIDE = (
    "Published runs are made again, as an earlier command with --fresh has asked. To take them as "
    f"published, delete that command's run from the MLflow experiment {COMMANDS!r}."
)


class Match(NamedTuple):
    run: Run
    published: PublishedRun

    @property
    def seconds(self) -> float:
        return float(self.published.totals[PUBLISHED_SECONDS])


@dataclass
class Candidate:
    """A recipe that has published runs."""

    recipe: Recipe
    cell: int
    code: Dependencies
    """What its search reads: as published, or as a repeated run has found."""
    matches: list[Match] = field(default_factory=list)
    task_inputs: Inputs = field(default_factory=dict)
    objection: str = ""

    def sample(self) -> list[Match]:
        """The quickest runs, of which one must repeat."""
        quickest = sorted(self.matches, key=lambda each: each.seconds)
        is_alike = quickest[0].published.maker.processor == machine.processor()
        return quickest[: 1 if is_alike else _TRIES_ELSEWHERE]


class Vouching:
    def __init__(
        self, published: Published, pool: Pool, snapshot: Snapshot, console: Console
    ) -> None:
        self._published, self._pool, self._snapshot = published, pool, snapshot
        self._console = console

    def offers(self, plan: Plan, reuse: Reuse | None, is_dry_run: bool = False) -> dict[str, Offer]:
        """By the key of the run that each can stand for. What the store has needs none."""
        if not self._published.contents.cells:
            return {}
        lacking = [run for run in plan.runs() if not (reuse and reuse.stored(run))]
        awaited = {run.key for run in lacking if reuse and reuse.awaits_fresh(run)}
        if self.candidates(run for run in lacking if run.key in awaited):
            self._console.print(_SET_ASIDE, style="yellow")
        candidates = self.candidates(run for run in lacking if run.key not in awaited)
        self.probe_tasks(candidates)
        sound = (each for each in candidates if not each.objection)
        if edited := [e for e in sound if not self._snapshot.has_code(e.recipe, e.code)]:
            self._announce_repeats(edited, is_dry_run)
            if not is_dry_run:
                self.repeat_samples(edited)
        objections = Counter(each.objection for each in candidates for _ in each.matches)
        for objection, times in objections.items():
            if objection:
                unused = count(times, "published run")
                self._console.print(f"{unused} cannot be used: {objection}", style="yellow")
        offers = dict(
            offer for each in candidates if not each.objection for offer in self._offers_of(each)
        )
        replaced = {r.key for r in lacking if r.key in offers and reuse and reuse.was_made_here(r)}
        if replaced:
            self._console.print(
                f"Published results stand in for {count(len(replaced), 'run')} of this store's "
                "that cannot be reused. To make such runs again, give --fresh.",
                style="yellow",
            )
        return offers

    def candidates(self, runs: Iterable[Run]) -> list[Candidate]:
        found: dict[str, Candidate | None] = {}
        cells = self._published.contents.cells
        for run in {run.key: run for run in runs}.values():
            if (key := run.recipe.key(0)) not in found:
                cell = self._published.find(run.recipe)
                found[key] = None if cell is None else Candidate(run.recipe, cell, cells[cell].code)
            if candidate := found[key]:
                matches = (Match(run, r) for r in cells[candidate.cell].runs if r.seed == run.seed)
                candidate.matches += [each for each in matches if run.allows(each.seconds)]
        return [each for each in found.values() if each and each.matches]

    def probe_tasks(self, candidates: Sequence[Candidate]) -> None:
        """Object to those whose task no longer gives the values that were published with it."""
        jobs: dict[tuple[int, str], Future[Any]] = {}

        def start(candidate: Candidate, place: int, task: Choice) -> Future[Any]:
            if (key := (place, task.params_digest)) not in jobs:
                job = self._snapshot.job(candidate.matches[0].run)
                probe = self._published.probe(place)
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

    def repeat_samples(self, candidates: Sequence[Candidate]) -> None:
        """Object to each unless a run of its sample gives its published curves again."""
        for attempt in range(_TRIES_ELSEWHERE):
            candidates = [each for each in candidates if attempt < len(each.sample())]
            jobs = [self._repeat(each.cell, each.sample()[attempt]) for each in candidates]
            for each, job in zip(candidates, jobs, strict=True):
                outcome, name = self._pool.collect(job), each.recipe.encoding.name
                if isinstance(outcome, Failure):
                    each.objection = f"{name} failed to repeat a run ({outcome.cause})"
                elif outcome is None:
                    each.objection = f"{name} gives other results here"
                else:
                    each.objection, each.code = "", outcome
            candidates = [each for each in candidates if each.objection]

    def _announce_repeats(self, edited: Sequence[Candidate], is_dry_run: bool) -> None:
        sample = [each.sample()[0] for each in edited]
        self._console.print(
            f"The code of {listing(each.run.method for each in sample)} is not the published one. "
            f"To check it, the command first repeats {count(len(sample), 'run')}, which took "
            f"{format_duration(sum(each.seconds for each in sample))} on the publisher's machine."
            + (" This estimate leaves that out, and takes them to pass." if is_dry_run else "")
        )

    def _repeat(self, cell: int, match: Match) -> Future[Dependencies | Failure | None]:
        run, then = match
        expected = self._published.curves(cell, run.seed), then.metrics_for(run.recipe)
        return self._pool.submit(probes.repeats, self._snapshot.job(run), *expected, here=True)

    def _offers_of(self, candidate: Candidate) -> Iterator[tuple[str, Offer]]:
        names = candidate.code | {"task": candidate.task_inputs}
        read = self._snapshot.as_now(candidate.recipe, names)
        for run, then in candidate.matches:
            yield run.key, Offer(then, self._published.curves(candidate.cell, run.seed), read)
