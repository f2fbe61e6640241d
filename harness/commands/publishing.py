"""`harness publish`."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness.api.arrays import Array
from harness.api.errors import BadInput
from harness.engine import probes
from harness.engine.pool import Pool
from harness.engine.records import Dependencies, Failure, to_records
from harness.engine.snapshot import Snapshot
from harness.registry import Source
from harness.registry.choice import Choice
from harness.registry.inputs import is_portable
from harness.store.curves import load_curves
from harness.store.index import Index
from harness.store.layout import PUBLISHED_SECONDS, Artifact, Entry, Tag
from harness.store.location import Location
from harness.store.outcomes import read_champion, read_outcome
from harness.store.published import Maker, Plugin, Published, PublishedCell, PublishedRun
from harness.store.reuse import Reuse
from harness.store.tracking import open_store
from harness.suite.loading import SuiteSource, load_suite
from harness.suite.plan import Experiment, Plan
from harness.suite.runs import Run

from .output import make_console
from .planner import Planner

_CHAMPIONS = (0, 0.1, 0.5)
"""Where in the order of a task's runs, from the best, its probe's champions are taken."""
_SIZE = "genome/parameters"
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
    earlier = Published.load(loaded.published) if loaded.published else None
    with Pool(None, None, None) as pool:
        planner = Planner("publish", loaded, pool, console, plugin=plugins, add=())
        plan = planner.plan(loaded)
        with open_store(Location.find(tracking_uri), create=False) as store:
            edition = _Edition(Index(store), pool, planner.snapshot, earlier)
            edition.gather(plan).save(path)
    size = f"{path.stat().st_size / 1000:,.0f} kB"
    console.print(f"Wrote the {len(plan.run_keys()):,} runs of {plan.title} to {path} ({size}).")


class _Edition:
    def __init__(
        self, index: Index, pool: Pool, snapshot: Snapshot, earlier: Published | None
    ) -> None:
        self._index, self._pool, self._snapshot, self._earlier = index, pool, snapshot, earlier
        self._published = Published.empty()
        self._tasks: dict[str, int] = {}

    def gather(self, plan: Plan) -> Published:
        if plan.not_installed:
            raise BadInput(f"{plan.title} can only be published whole. {plan.omissions()[0]}")
        reuse = Reuse(self._index, self._snapshot, is_fresh=False, takes_published=True)
        found = [(run, reuse.stored(run)) for run in plan.runs()]
        if lacking := [run for run, entry in found if entry is None]:
            raise BadInput(
                f"{len(lacking):,} runs of {plan.title} have failed, are out of date or are not in "
                f"the store, such as {lacking[0].experiment} / {lacking[0].name}; run the suite"
            )
        stored = [(run, entry) for run, entry in found if entry]
        for experiment in plan.experiments:
            own = [pair for pair in stored if pair[0].experiment == experiment.name]
            for cell in experiment.cells:
                runs = [pair for pair in own if pair[0].recipe is cell.recipe]
                self._add_cell(experiment, runs, own)
        return self._published

    def _add_cell(self, experiment: Experiment, runs: _Stored, neighbours: _Stored) -> None:
        first, recipe = runs[0][0], runs[0][0].recipe
        if _identity(recipe.task) not in self._tasks:
            alike = [p for p in neighbours if _identity(p[0].recipe.task) == _identity(recipe.task)]
            self._add_task(first, recipe.task, experiment.seeds, self._champions(experiment, alike))
        for task in recipe.transfers.values():
            if _identity(task) not in self._tasks:
                self._add_task(first, task, experiment.seeds[:1], np.empty((0, 0), np.float32))
        cell = PublishedCell(
            encoding=Plugin.of(recipe.encoding),
            task=self._tasks[_identity(recipe.task)],
            transfers={name: self._tasks[_identity(t)] for name, t in recipe.transfers.items()},
            population=recipe.population,
            generations=recipe.generations,
            scramble=recipe.scramble,
            code=_code(read_outcome(self._index, runs[0][1])["dependencies"]),
            runs=[self._describe(*pair) for pair in runs],
        )
        rows = [row for pair in runs for row in self._curves(experiment, *pair)]
        self._published.add_cell(cell, to_records(rows))

    def _add_task(self, run: Run, task: Choice, seeds: Sequence[int], champions: Array) -> None:
        job = self._pool.submit(probes.take_probe, self._snapshot.job(run), task, seeds, champions)
        if isinstance(probe := self._pool.collect(job), Failure):
            raise BadInput(f"{task.name} failed on the networks of its probe: {probe.cause}")
        self._tasks[_identity(task)] = self._published.add_task(task, probe)

    def _champions(self, experiment: Experiment, runs: _Stored) -> Array:
        """Good networks meet parts of a task that random ones never do."""
        earlier = self._earlier
        for run in (run for run, entry in runs if Tag.PUBLISHED in entry.tags):
            if earlier and (cell := earlier.find(run.recipe)) is not None:
                return earlier.probe(earlier.contents.cells[cell].task).champions
        local = [entry for _, entry in runs if Tag.PUBLISHED not in entry.tags]
        sign = 1 if experiment.score.minimize else -1
        local.sort(key=lambda entry: sign * read_outcome(self._index, entry)["score"])
        chosen = [local[int(share * len(local))] for share in _CHAMPIONS if local]
        weights = [read_champion(self._index, entry.run_id).weights for entry in chosen]
        return np.array(weights, np.float32)

    def _describe(self, run: Run, entry: Entry) -> PublishedRun:
        outcome = read_outcome(self._index, entry)
        tags = self._index.store.backend.details(entry.run_id).tags
        totals = {name: outcome[name] for name in ("score", "evaluations", "invalid")}
        totals[PUBLISHED_SECONDS] = outcome.get(PUBLISHED_SECONDS, outcome.get("cpu_seconds"))
        maker = Maker(processor=tags["processor"], versions=json.loads(tags["versions"]))
        return PublishedRun(seed=run.seed, maker=maker, totals=totals, metrics=outcome["metrics"])

    def _curves(self, experiment: Experiment, run: Run, entry: Entry) -> list[dict[str, Any]]:
        curves = self._index.store.artifacts.read(entry, Artifact.CURVES, load_curves)
        wanted = (*(f"{kind}/{experiment.score.name}" for kind in ("train", "test")), _SIZE)
        names = [name for name in wanted if name in (curves.dtype.names or ())]
        return [{"seed": run.seed, **dict(zip(names, row, strict=True))} for row in curves[names]]


def _identity(task: Choice) -> str:
    return Plugin.of(task).model_dump_json()


def _code(read: Dependencies) -> Dependencies:
    """The search's own files. Libraries and the harness are named by their versions."""
    return {
        kind: {name: digest for name, digest in sorted(read[kind].items()) if is_portable(name)}
        for kind in ("encoding", "optimizer")
        if kind in read
    }
