"""Records each slice of a run: first in a checkpoint, then in MLflow.

Every step can be repeated, so a command that is killed at any moment is simply run again.
"""

import json
import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from harness.engine.records import Progress
from harness.engine.scheduling import Elsewhere
from harness.suite.plan import Experiment, Plan
from harness.suite.runs import Run

from .artifacts import write_whole
from .curves import pack_curves
from .layout import COMMANDS, Artifact, Entry, Kind, Tag
from .outcomes import save_files, save_outcome, store_inputs
from .plans import Roster, save_plan, save_roster
from .published import Maker, Offer
from .reuse import Reuse
from .seeds import metric_points, run_params, seeds_experiment
from .tracking import STORE_ERRORS, if_permitted

_SECONDS_WORTH_A_FLUSH = 2
"""A power cut may cost a run that has taken less. A kill costs no checkpoint at all."""
_RUNS_IN_A_BATCH = 200
"""Other commands, and the UI, wait for the database while a batch is written."""


class Journal:
    """One command's writes. The plan is stored at once, so that it can always be reported on."""

    def __init__(self, reuse: Reuse, plan: Plan, source: str, offers: Mapping[str, Offer]) -> None:
        self._reuse, self._index, self._store = reuse, reuse.index, reuse.index.store
        self._versions = {name: each for name, each in plan.versions.items() if name != "processor"}
        self._title = plan.title
        self._experiments = {each.name: each for each in plan.experiments}
        self._open: dict[str, Entry] = {}
        self._logged: dict[str, int] = {}
        """How many generations of each open run this command has logged."""
        reuse.checkpoints.mkdir(exist_ok=True)
        self._roster = Roster()
        # This takes the store's lock, for which nothing may wait inside a batch.
        self._store.experiment_id(COMMANDS)
        self._tidy()
        self._take_in(plan, offers)
        for run in plan.runs():
            if reuse.is_fresh:
                self._retire(run)
            elif entry := reuse.stored(run):
                self._adopt(run, entry)
        with self._store.backend.batch():
            self.command = save_plan(self._index, plan, source, self._roster)
        self.reused = {key: self._index.by_id[each] for key, each in self._roster.reused.items()}

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(*STORE_ERRORS), self._store.backend.batch():
            for entry in self._open.values():
                if entry.status == "RUNNING":
                    self._interrupt(entry)

    def begin(self, run: Run) -> Progress | Elsewhere:
        locks = self._store.locks
        if not locks.claim(run.key):
            return Elsewhere.RUNNING
        if locks.had_company():
            self._index.refresh(run.key)
            if not self._reuse.is_fresh and (entry := self._reuse.stored(run)):
                self._adopt(run, entry)
                save_roster(self._store, self.command, self._roster)
                locks.release(run.key)
                return Elsewhere.FINISHED
        if (progress := self._reuse.checkpoint(run)) is None:
            return Progress()
        entry = self._index.newest(run.key)
        if entry and entry.status in ("RUNNING", "KILLED") and self._store.owns(entry):
            with if_permitted():
                self._store.set_tag(entry, Tag.COMMAND, self.command.run_id)
                self._store.set_status(entry, "RUNNING")
                self._open[run.key] = entry
        return progress

    def record(self, slices: Sequence[tuple[Run, Progress]]) -> None:
        """Several at once cost little more than one, so the store keeps up with many workers."""
        checkpoints = self._reuse.checkpoints
        # A failed run keeps its last good checkpoint, from which it is tried again.
        for run, progress in (each for each in slices if each[1].failure is None):
            is_precious = progress.seconds > _SECONDS_WORTH_A_FLUSH
            write_whole(checkpoints / run.key, pickle.dumps(progress), is_precious)
        self._store.backend.write_each(self._write, [self._prepared(*each) for each in slices])
        for run, progress in slices:
            if progress.champion:
                (checkpoints / run.key).unlink()
            if progress.has_ended:
                self._store.locks.release(run.key)

    def _prepared(self, run: Run, progress: Progress) -> tuple[Run, Progress]:
        """Make what runs share, before they are written side by side."""
        self._store.experiment_id(seeds_experiment(self._title, run.experiment))
        if progress.champion and (stored := store_inputs(self._index, run)):
            return run, replace(progress, champion=replace(progress.champion, stored_inputs=stored))
        return run, progress

    def _write(self, latest: tuple[Run, Progress]) -> None:
        run, progress = latest
        if run.key not in self._open:
            maker = Maker(processor=progress.processor, versions=self._versions)
            self._open[run.key] = self._create(run, maker, {Tag.COMMAND: self.command.run_id})
        entry, experiment = self._open[run.key], self._experiments[run.experiment]
        params = None if run.key in self._logged else _params(experiment, run)
        champion, logged = progress.champion, self._logged.get(run.key, 0)
        result = save_outcome(self._index, entry, run, progress, champion) if champion else None
        self._store.log(entry, metric_points(experiment, progress.curves, logged, result), params)
        self._logged[run.key] = len(progress.curves)
        if champion:
            self._end(run, entry, "FINISHED", progress.seconds)
            self._supersede(run, entry)
        elif failure := progress.failure:
            traceback = self._store.artifacts.stage(entry) / Artifact.TRACEBACK
            traceback.write_text(failure.details or failure.cause, "utf-8")
            self._store.set_tag(entry, Tag.FAILURE, failure.cause)
            self._end(run, entry, "FAILED", progress.seconds or self._seconds_so_far(entry))

    def _take_in(self, plan: Plan, offers: Mapping[str, Offer]) -> None:
        """Published runs enter the store as finished ones, with no champion and no time spent."""

        def write(run: Run) -> None:
            then, curves, dependencies = offers[run.key]
            experiment = self._experiments[run.experiment]
            origin = {Tag.PUBLISHED: str(then.maker), Tag.RECORD: then.digest}
            entry = self._create(run, then.maker, origin)
            result = then.totals | {"metrics": then.metrics_for(run.recipe)}
            files = {Artifact.CURVES: pack_curves(curves)}
            result = save_files(self._index, entry, files, result | {"dependencies": dependencies})
            points = metric_points(experiment, curves, 0, result)
            self._store.log(entry, points, _params(experiment, run))
            self._store.artifacts.publish(entry)
            self._store.set_status(entry, "FINISHED", 0)
            self._supersede(run, entry)

        runs = list({run.key: run for run in plan.runs() if run.key in offers}.values())
        for name in dict.fromkeys(run.experiment for run in runs):
            self._store.experiment_id(seeds_experiment(self._title, name))
        for first in range(0, len(runs), _RUNS_IN_A_BATCH):
            self._store.backend.write_each(write, runs[first : first + _RUNS_IN_A_BATCH])

    def _adopt(self, run: Run, entry: Entry) -> None:
        self._roster.reused[run.key] = entry.run_id
        if entry.tags.get(Tag.SUPERSEDED):
            self._supersede(run, entry)

    def _retire(self, run: Run) -> None:
        """So that `--fresh` holds even if the command is stopped and given again without it."""
        self._roster.retired += [run.key, *(each.run_id for each in self._index.finished(run.key))]
        checkpoint, locks = self._reuse.checkpoints / run.key, self._store.locks
        if checkpoint.exists() and locks.claim(run.key):
            checkpoint.unlink(missing_ok=True)
            locks.release(run.key)

    def _create(self, run: Run, maker: Maker, origin: dict[str, str]) -> Entry:
        tags = origin | {
            Tag.KEY: run.key,
            Tag.SETTING: run.recipe.setting(run.seed),
            Tag.SUITE: self._title,
            "experiment": run.experiment,
            "method": run.method,
            "point": run.point,
            "processor": maker.processor,
            "versions": json.dumps(maker.versions),
        }
        experiment = seeds_experiment(self._title, run.experiment)
        entry = self._store.create_run(experiment, run.name, Kind.SEED, tags)
        self._index.add(entry)
        return entry

    def _end(self, run: Run, entry: Entry, status: str, seconds: float) -> None:
        self._store.artifacts.publish(entry)
        self._store.set_status(entry, status, seconds)
        del self._open[run.key], self._logged[run.key]

    def _interrupt(self, entry: Entry) -> None:
        self._store.set_status(entry, "KILLED", self._seconds_so_far(entry))

    def _seconds_so_far(self, entry: Entry) -> float:
        progress = self._reuse.read_checkpoint(entry.tags[Tag.KEY])
        return progress.seconds if progress else 0.0

    def _supersede(self, run: Run, current: Entry) -> None:
        for entry in self._index.predecessors(run):
            successor = "" if entry is current else current.run_id
            if entry.tags.get(Tag.SUPERSEDED, "") != successor:
                with if_permitted():
                    self._store.set_tag(entry, Tag.SUPERSEDED, successor)

    def _tidy(self) -> None:
        """Close what a killed command left open."""
        locks = self._store.locks
        for entry in list(self._index.by_id.values()):
            if entry.status != "RUNNING" or not self._store.owns(entry):
                continue
            with if_permitted():
                if entry.tags[Tag.KIND] != Kind.SEED:
                    if not locks.had_company():
                        self._store.backend.delete_run(entry.run_id)
                elif locks.claim(key := entry.tags[Tag.KEY]):
                    if locks.had_company():
                        self._index.refresh(key)
                    if entry.status == "RUNNING":
                        with if_permitted():
                            self._interrupt(entry)
                    locks.release(key)
        for path in self._reuse.checkpoints.iterdir() if not locks.had_company() else ():
            newest = self._index.newest(path.name)
            if path.suffix or (newest and newest.is_finished):
                path.unlink()


def _params(experiment: Experiment, run: Run) -> dict[str, object]:
    encoding, task = ((each.name, each.values) for each in (run.recipe.encoding, run.recipe.task))
    return {"seed": run.seed, **run_params(experiment, run.recipe.scramble, encoding, task)}
