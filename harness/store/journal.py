"""Records each slice of a run: first in a checkpoint, then in MLflow.

Every step can be repeated, so a command that is killed at any moment is simply run again.
"""

import json
import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np

from harness.engine import machine
from harness.engine.records import Answer, Progress
from harness.engine.scheduling import Elsewhere
from harness.suite.runs import Run

from .artifacts import write_whole
from .champion import save_champion
from .curves import logged_generations, save_curves
from .index import Index
from .layout import FORMAT, Artifact, Entry, Kind, Tag
from .tracking import STORE_ERRORS


class Journal:
    def __init__(self, index: Index, title: str, fresh: bool) -> None:
        self._index, self._store = index, index.store
        self._title, self._fresh = title, fresh
        self._checkpoints = index.store.location.folder / "checkpoints"
        self._checkpoints.mkdir(exist_ok=True)
        self._open: dict[str, Entry] = {}
        self._logged: dict[str, int] = {}
        """How many generations of each open run this command has logged."""
        self.made: dict[str, str] = {}
        """The id of each run that this command has ended, by key."""
        self._tidy()

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(*STORE_ERRORS):
            for entry in self._open.values():
                if entry.status == "RUNNING":
                    self._store.set_status(entry, "KILLED")

    def reuse(self, run: Run) -> bool:
        """Whether the store has this run already."""
        entry = None if self._fresh else self._index.finished(run.key)
        if entry and entry.tags.get(Tag.SUPERSEDED):
            self._supersede(run, entry)
        return entry is not None

    def begin(self, run: Run) -> Progress | Elsewhere:
        locks = self._store.locks
        if not locks.claim(run.key):
            return Elsewhere.RUNNING
        if locks.had_company():
            self._index.refresh(run.key)
            if self.reuse(run):
                locks.release(run.key)
                return Elsewhere.FINISHED
        if self._fresh or (progress := _read_checkpoint(self._checkpoints / run.key)) is None:
            return Progress()
        entry = self._index.newest(run.key)
        if entry and entry.status in ("RUNNING", "KILLED") and self._store.owns(entry):
            self._open[run.key] = entry
            self._store.set_status(entry, "RUNNING")
        return progress

    def record(self, run: Run, progress: Progress) -> None:
        checkpoint = self._checkpoints / run.key
        # A failed run keeps its last good checkpoint, from which it is tried again.
        if progress.failure is None:
            write_whole(checkpoint, pickle.dumps(progress))
        if run.key not in self._open:
            self._open[run.key] = self._create(run, progress)
        entry = self._open[run.key]
        params = None if run.key in self._logged else _params(run)
        self._store.log(entry, _points(run, progress, self._logged.get(run.key, 0)), params)
        self._logged[run.key] = len(progress.curves)
        if progress.answer:
            _save_results(self._store.artifacts.stage(entry), run, progress, progress.answer)
            self._end(run, entry, "FINISHED")
            self._supersede(run, entry)
            checkpoint.unlink()
        elif failure := progress.failure:
            traceback = self._store.artifacts.stage(entry) / Artifact.TRACEBACK
            traceback.write_text(failure.details or failure.cause, "utf-8", "backslashreplace")
            self._store.set_tag(entry, Tag.FAILURE, failure.cause)
            self._end(run, entry, "FAILED")
        if progress.has_ended:
            self._store.locks.release(run.key)

    def _create(self, run: Run, progress: Progress) -> Entry:
        tags = {
            Tag.KEY: run.key,
            Tag.SETTING: run.recipe.setting(run.seed),
            Tag.CONTENTS: json.dumps(run.recipe.contents),
            Tag.SUITE: self._title,
            "experiment": run.experiment,
            "method": run.method,
            "point": run.point,
            "processor": progress.processor,
            "versions": json.dumps(machine.versions()),
        }
        experiment = f"{self._title}/{run.experiment}/seeds"
        entry = self._store.create_run(experiment, run.name, Kind.SEED, tags)
        self._index.add(entry)
        return entry

    def _end(self, run: Run, entry: Entry, status: str) -> None:
        self._store.artifacts.publish(entry)
        self._store.set_status(entry, status)
        del self._open[run.key], self._logged[run.key]
        self.made[run.key] = entry.run_id

    def _supersede(self, run: Run, current: Entry) -> None:
        for entry in self._index.predecessors(run):
            successor = "" if entry is current else current.run_id
            if entry.tags.get(Tag.SUPERSEDED, "") != successor:
                self._store.set_tag(entry, Tag.SUPERSEDED, successor)

    def _tidy(self) -> None:
        """Close what a killed command left open."""
        locks = self._store.locks
        for entry in list(self._index.by_id.values()):
            if entry.status != "RUNNING" or not self._store.owns(entry):
                continue
            if entry.tags[Tag.KIND] != Kind.SEED:
                if not locks.had_company():
                    self._store.client.delete_run(entry.run_id)
            elif locks.claim(key := entry.tags[Tag.KEY]):
                if locks.had_company():
                    self._index.refresh(key)
                if entry.status == "RUNNING":
                    self._store.set_status(entry, "KILLED")
                locks.release(key)
        for path in self._checkpoints.iterdir() if not locks.had_company() else ():
            newest = self._index.newest(path.name)
            if path.suffix or (newest and self._index.is_whole(newest)):
                path.unlink()


def _read_checkpoint(path: Path) -> Progress | None:
    try:
        progress: Progress = pickle.loads(path.read_bytes())
    except Exception:  # missing or damaged: either way the run starts again
        return None
    return progress


def _params(run: Run) -> dict[str, object]:
    recipe = run.recipe
    params: dict[str, object] = {
        "seed": run.seed,
        "population": recipe.population,
        "generations": recipe.generations,
    }
    for kind, parcel in (("encoding", recipe.encoding), ("task", recipe.task)):
        params[kind] = parcel.code.name
        params |= {f"{kind}.{name}": value for name, value in parcel.values.items()}
    return params


def _totals(progress: Progress, answer: Answer) -> dict[str, float]:
    return {
        "score": answer.score,
        "evaluations": progress.evaluations,
        "cpu_seconds": progress.cpu_seconds,
        "invalid": progress.invalid,
    }


def _points(run: Run, progress: Progress, logged: int) -> list[tuple[str, int, float]]:
    curves, last = progress.curves, len(progress.curves)
    planned = logged_generations(run.recipe.generations, run.log_every)
    steps = [step for step in planned if logged < step <= last]
    if progress.answer and last not in planned:
        steps.append(last)
    rows = curves[np.array(steps, int) - 1]
    points = [
        (name, step, value)
        for name in curves.dtype.names or ()
        for step, value in zip(steps, rows[name].tolist(), strict=True)
    ]
    if answer := progress.answer:
        transfers = {k: v for k, v in answer.metrics.items() if k.startswith("transfer/")}
        points += [(k, last, v) for k, v in (_totals(progress, answer) | transfers).items()]
    return points


def _save_results(folder: Path, run: Run, progress: Progress, answer: Answer) -> None:
    save_champion(folder / Artifact.CHAMPION, run, answer)
    save_curves(folder / Artifact.CURVES, progress.curves)
    result = {"format": FORMAT, **_totals(progress, answer), "metrics": answer.metrics}
    write_whole(folder / Artifact.RESULT, json.dumps(result).encode())
