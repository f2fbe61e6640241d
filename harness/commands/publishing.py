"""`harness publish`."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness.api.arrays import Array
from harness.api.errors import BadInput
from harness.api.task import Score
from harness.engine import probes
from harness.engine.pool import Pool
from harness.engine.records import Failure, to_records
from harness.engine.snapshot import Snapshot
from harness.registry import Source
from harness.registry.choice import Choice
from harness.registry.inputs import UNSTEADY, Inputs, is_portable
from harness.store.curves import load_curves
from harness.store.index import Index
from harness.store.layout import PUBLISHED_SECONDS, Artifact, Entry, Tag
from harness.store.location import Location
from harness.store.outcomes import read_champion, read_outcome
from harness.store.published import Maker, Plugin, Published, PublishedCell, PublishedRun
from harness.store.reuse import Reuse
from harness.store.tracking import open_store
from harness.suite.loading import SuiteSource, load_suite
from harness.suite.plan import Plan
from harness.suite.runs import Run

from .output import make_console
from .planner import Planner

_CHAMPIONS = (0, 0.1, 0.5)
"""Where in the order of a task's runs, from the best, its probe's champions are taken."""
_SIZE = "genome/parameters"
_ELSEWHERE = "a variable, or a file outside its folder"
_Stored = list[tuple[Run, Entry]]


def publish_results(
    suite: SuiteSource,
    file: str | os.PathLike[str],
    *,
    profile: str | None = None,
    plugins: Source | Sequence[Source] = (),
    tracking_uri: str | os.PathLike[str] | None = None,
    quiet: bool = False,
) -> None:
    """Write a finished suite's scores and curves into a file for its `published` key.

    Whoever runs that suite then makes only the runs that the file lacks.
    """
    console, path, loaded = make_console(quiet), Path(file).expanduser(), load_suite(suite, profile)
    if path.exists():
        try:
            Published.load(path)
        except BadInput:
            raise BadInput(f"{path} exists and holds no published results; give another") from None
    earlier = Published.load(loaded.published)
    with Pool(None, None, None) as pool:
        planner = Planner("publish", loaded, pool, console, plugin=plugins, add=())
        plan = planner.plan(loaded)
        with open_store(Location.find(tracking_uri), create=False) as store:
            edition = _Edition(Index(store), pool, planner.snapshot, earlier)
            edition.gather(plan).save(path)
    size = f"{path.stat().st_size / 1000:,.0f} kB"
    console.print(f"Wrote the {len(plan.run_keys()):,} runs of {plan.title} to {path} ({size}).")


class _Edition:
    def __init__(self, index: Index, pool: Pool, snapshot: Snapshot, earlier: Published) -> None:
        self._index, self._pool, self._snapshot, self._earlier = index, pool, snapshot, earlier
        self._published = Published.empty()
        self._tasks: dict[str, int] = {}

    def gather(self, plan: Plan) -> Published:
        scores = {each.name: each.score for each in plan.experiments}
        by_task: defaultdict[str, _Stored] = defaultdict(list)
        by_recipe: defaultdict[str, _Stored] = defaultdict(list)
        for run, entry in self._stored(plan):
            by_task[_identity(run.recipe.task)].append((run, entry))
            by_recipe[run.recipe.key(0)].append((run, entry))
        for runs in by_task.values():
            first, seeds = runs[0][0], sorted({run.seed for run, _ in runs})
            champions = self._champions(scores[first.experiment], runs)
            self._add_task(first, first.recipe.task, seeds, champions)
        for runs in by_recipe.values():
            self._add_cell(scores[runs[0][0].experiment], runs)
        return self._published

    def _stored(self, plan: Plan) -> _Stored:
        if plan.not_installed:
            raise BadInput(f"{plan.title} can only be published whole. {plan.omissions()[0]}")
        reuse = Reuse(self._index, self._snapshot, False, self._earlier.digests)
        found = [(run, reuse.stored(run)) for run in {r.key: r for r in plan.runs()}.values()]
        if lacking := [run for run, entry in found if entry is None]:
            raise BadInput(
                f"{len(lacking):,} runs of {plan.title} have failed, are out of date or are not in "
                f"the store, such as {lacking[0].experiment} / {lacking[0].name}; run the suite"
            )
        return [(run, entry) for run, entry in found if entry]

    def _add_cell(self, score: Score, runs: _Stored) -> None:
        first, entry = runs[0]
        recipe, read = first.recipe, read_outcome(self._index, entry)["dependencies"]
        for task in recipe.transfers.values():
            if _identity(task) not in self._tasks:
                self._add_task(first, task, [first.seed], np.empty((0, 0), np.float32))
        cell = PublishedCell(
            encoding=Plugin.of(recipe.encoding),
            task=self._tasks[_identity(recipe.task)],
            transfers={name: self._tasks[_identity(t)] for name, t in recipe.transfers.items()},
            population=recipe.population,
            generations=recipe.generations,
            scramble=recipe.scramble,
            code={kind: _code(read[kind]) for kind in ("encoding", "optimizer") if kind in read},
            runs=[self._describe(*pair) for pair in runs],
        )
        rows = [row for pair in runs for row in self._curves(score, *pair)]
        self._published.add_cell(cell, to_records(rows))

    def _add_task(self, run: Run, task: Choice, seeds: Sequence[int], champions: Array) -> None:
        job = self._pool.submit(probes.take_probe, self._snapshot.job(run), task, seeds, champions)
        if isinstance(probe := self._pool.collect(job), Failure):
            raise BadInput(f"{task.name} failed on the networks of its probe: {probe.cause}")
        self._tasks[_identity(task)] = self._published.add_task(task, probe)

    def _champions(self, score: Score, runs: _Stored) -> Array:
        """Good networks meet parts of a task that random ones never do."""
        earlier = self._earlier
        for run in (run for run, entry in runs if Tag.PUBLISHED in entry.tags):
            if (cell := earlier.find(run.recipe)) is not None:
                return earlier.probe(earlier.contents.cells[cell].task).champions
        sign = 1 if score.minimize else -1
        local = [entry for _, entry in runs if Tag.PUBLISHED not in entry.tags]
        local.sort(key=lambda entry: sign * read_outcome(self._index, entry)["score"])
        chosen = [local[int(share * len(local))] for share in _CHAMPIONS]
        weights = [read_champion(self._index, entry.run_id).weights for entry in chosen]
        return np.array(weights, np.float32)

    def _describe(self, run: Run, entry: Entry) -> PublishedRun:
        outcome = read_outcome(self._index, entry)
        tags = self._index.store.backend.details(entry.run_id).tags
        totals = {name: outcome[name] for name in ("score", "evaluations", "invalid")}
        totals[PUBLISHED_SECONDS] = outcome.get(PUBLISHED_SECONDS, outcome.get("cpu_seconds"))
        maker = Maker(processor=tags["processor"], versions=json.loads(tags["versions"]))
        return PublishedRun(seed=run.seed, maker=maker, totals=totals, metrics=outcome["metrics"])

    def _curves(self, score: Score, run: Run, entry: Entry) -> list[dict[str, Any]]:
        curves = self._index.store.artifacts.read(entry, Artifact.CURVES, load_curves)
        wanted = (*(f"{kind}/{score.name}" for kind in ("train", "test")), _SIZE)
        names = [name for name in wanted if name in (curves.dtype.names or ())]
        return [{"seed": run.seed, **dict(zip(names, row, strict=True))} for row in curves[names]]


def _identity(task: Choice) -> str:
    return Plugin.of(task).model_dump_json(exclude={"given"})


def _code(read: Inputs) -> Inputs:
    """A plugin's own files. What else it read stays unnamed, and is never taken to be the same."""
    names = sorted(name for name in read if not name.startswith("import "))
    own = {name: read[name] for name in names if is_portable(name)}
    return own if len(own) == len(names) else own | {_ELSEWHERE: UNSTEADY}
