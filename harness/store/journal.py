"""Records each slice of a run: first in a checkpoint, then in MLflow.

Every step can be repeated, so a command that is killed at any moment is simply run again.
"""

import json
import pickle
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from harness.api.arrays import Array
from harness.engine import machine
from harness.engine.records import Progress
from harness.engine.scheduling import Elsewhere
from harness.suite.plan import Plan
from harness.suite.runs import Run

from .artifacts import write_whole
from .curves import logged_generations, metric_names
from .layout import Artifact, Entry, Kind, Tag
from .outcomes import TOTALS, save_outcome
from .plans import Roster, save_plan, save_roster
from .reuse import Reuse
from .tracking import STORE_ERRORS, if_permitted


class Journal:
    """One command's writes. The plan is stored at once, so that it can always be reported on."""

    def __init__(self, reuse: Reuse, plan: Plan, source: str) -> None:
        self._reuse, self._index, self._store = reuse, reuse.index, reuse.index.store
        self._title, self._versions = plan.title, json.dumps(machine.versions())
        self._open: dict[str, Entry] = {}
        self._logged: dict[str, int] = {}
        """How many generations of each open run this command has logged."""
        reuse.checkpoints.mkdir(exist_ok=True)
        self._tidy()
        self._roster = Roster()
        for run in plan.runs():
            if reuse.is_fresh:
                self._retire(run)
            elif entry := reuse.stored(run):
                self._adopt(run, entry)
        self.command = save_plan(self._index, plan, source, self._roster)
        self.reused = set(self._roster.reused)

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(*STORE_ERRORS):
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

    def record(self, run: Run, progress: Progress) -> None:
        checkpoint = self._reuse.checkpoints / run.key
        # A failed run keeps its last good checkpoint, from which it is tried again.
        if progress.failure is None:
            write_whole(checkpoint, pickle.dumps(progress))
        if run.key not in self._open:
            self._open[run.key] = self._create(run, progress)
        entry = self._open[run.key]
        params = None if run.key in self._logged else _params(run)
        champion, logged = progress.champion, self._logged.get(run.key, 0)
        result = save_outcome(self._index, entry, run, progress, champion) if champion else None
        points = metric_points(
            progress.curves, run.recipe.generations, run.log_every, logged, result
        )
        self._store.log(entry, points, params)
        self._logged[run.key] = len(progress.curves)
        if champion:
            self._end(run, entry, "FINISHED", progress.seconds)
            self._supersede(run, entry)
            checkpoint.unlink()
        elif failure := progress.failure:
            traceback = self._store.artifacts.stage(entry) / Artifact.TRACEBACK
            traceback.write_text(failure.details or failure.cause, "utf-8")
            self._store.set_tag(entry, Tag.FAILURE, failure.cause)
            self._end(run, entry, "FAILED", progress.seconds or self._seconds_so_far(entry))
        if progress.has_ended:
            self._store.locks.release(run.key)

    def _adopt(self, run: Run, entry: Entry) -> None:
        self._roster.reused[run.key] = entry.run_id
        if entry.tags.get(Tag.SUPERSEDED):
            self._supersede(run, entry)

    def _retire(self, run: Run) -> None:
        """So that `--fresh` holds even if the command is stopped and given again without it."""
        self._roster.retired += [entry.run_id for entry in self._index.finished(run.key)]
        checkpoint, locks = self._reuse.checkpoints / run.key, self._store.locks
        if checkpoint.exists() and locks.claim(run.key):
            checkpoint.unlink(missing_ok=True)
            locks.release(run.key)

    def _create(self, run: Run, progress: Progress) -> Entry:
        tags = {
            Tag.KEY: run.key,
            Tag.SETTING: run.recipe.setting(run.seed),
            Tag.COMMAND: self.command.run_id,
            Tag.SUITE: self._title,
            "experiment": run.experiment,
            "method": run.method,
            "point": run.point,
            "processor": progress.processor,
            "versions": self._versions,
        }
        experiment = f"{self._title}/{run.experiment}/seeds"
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
                        self._store.client.delete_run(entry.run_id)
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


def flat_params(kind: str, name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """A plugin's parameters as MLflow's, with a column for each of its optimiser's too."""
    params = {kind: name} | {f"{kind}.{key}": value for key, value in values.items()}
    if isinstance(table := params.get("encoding.optimizer"), dict) and "plugin" in table:
        params |= {f"encoding.optimizer.{key}": value for key, value in table.items()}
        params["encoding.optimizer"] = params.pop("encoding.optimizer.plugin")
    return params


def _params(run: Run) -> dict[str, object]:
    recipe = run.recipe
    return {
        "seed": run.seed,
        "population": recipe.population,
        "generations": recipe.generations,
        "scramble": recipe.scramble,
        **flat_params("encoding", recipe.encoding.name, recipe.encoding.values),
        **flat_params("task", recipe.task.name, recipe.task.values),
    }


def metric_points(
    curves: Array,
    generations: int,
    log_every: int | None,
    logged: int,
    result: Mapping[str, Any] | None,
) -> list[tuple[str, int, float]]:
    """Those after the `logged` generations and, given a finished run's result, its totals."""
    planned, last = logged_generations(generations, log_every), len(curves)
    steps = [step for step in planned if logged < step <= last]
    if result and last not in planned:
        steps.append(last)
    rows = curves[np.array(steps, int) - 1]
    points = [
        (name, step, value)
        for name in metric_names(curves)
        for step, value in zip(steps, rows[name].tolist(), strict=True)
    ]
    if result:
        finals = {name: result[name] for name in TOTALS if name in result}
        finals |= {k: v for k, v in result["metrics"].items() if k.startswith("transfer/")}
        points += [(name, last, value) for name, value in finals.items()]
    return points
