"""Adds a bundle's runs to a store. Whatever is there already is left as it is."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.engine.champion import load_champion
from harness.registry.choice import InputFile
from harness.registry.inputs import digest_bytes, digest_file
from harness.suite.plan import Cell, Experiment, Plan
from harness.suite.runs import digest_json

from .artifacts import Damaged, write_whole
from .bundles import BundledRun, Contents
from .curves import load_curves
from .index import Index
from .layout import Artifact, Entry, Kind, Tag
from .outcomes import read_outcome, store_once
from .plans import Roster, name_for_import, read_plan, save_plan
from .seeds import metric_points, planned_params, run_params, seeds_experiment


def import_bundle(index: Index, contents: Contents, folder: Path) -> tuple[Plan, Entry, int]:
    """The plan as it is now stored, its command, and how many runs were new."""
    bundle = digest_json(contents.model_dump(mode="json"))
    plan = contents.plan.model_copy(update={"suite": name_for_import(index, contents.plan.suite)})
    earlier = [
        each
        for each in index.of_kind(Kind.PLAN)
        if each.tags.get(Tag.ORIGIN) == bundle and each.is_finished
    ]
    known = {
        entry.tags.get(Tag.ORIGIN, entry.run_id): entry
        for entry in index.of_kind(Kind.SEED)
        if entry.status in ("FINISHED", "FAILED")
    }
    places = {
        key: (experiment, cell, seed)
        for experiment in plan.experiments
        for cell in experiment.cells
        for seed, key in zip(experiment.seeds, cell.keys, strict=True)
    }
    roster, added = Roster(), 0
    for run in contents.runs:
        if not (entry := known.get(run.origin)) or not _is_whole(index, entry):
            entry, added = _add(index, plan.title, run, *places[run.key], folder), added + 1
        (roster.reused if entry.is_finished else roster.made)[run.key] = entry.run_id
    if earlier and not added:
        return read_plan(index, earlier[-1]), earlier[-1], 0
    return plan, save_plan(index, plan, "", roster, bundle), added


def _is_whole(index: Index, entry: Entry) -> bool:
    try:
        return not entry.is_finished or bool(read_outcome(index, entry))
    except Damaged:
        return False


def _add(
    index: Index,
    title: str,
    run: BundledRun,
    experiment: Experiment,
    cell: Cell,
    seed: int,
    folder: Path,
) -> Entry:
    store = index.store
    tags = {Tag.KEY: run.key, Tag.SETTING: run.setting, Tag.SUITE: title, Tag.ORIGIN: run.origin}
    tags |= {"experiment": experiment.name, "method": cell.method, "point": cell.point}
    tags |= {"processor": run.processor, "versions": run.versions}
    tags |= {} if run.failure is None else {Tag.FAILURE: run.failure}
    tags |= {Tag.PUBLISHED: run.published} if run.published else {}
    name = " ".join(filter(None, [cell.method, cell.point, f"seed {seed}"]))
    entry = store.create_run(seeds_experiment(title, experiment.name), name, Kind.SEED, tags)
    index.add(entry)
    if run.failure is None:
        home = store.artifacts.stage(entry)
        shutil.copytree(folder / "runs" / run.origin, home, dirs_exist_ok=True)
        result = json.loads((home / Artifact.RESULT).read_bytes())
        if run.published:
            method = next(each for each in experiment.methods if each.label == cell.method)
            point = next(each for each in experiment.points if each.label == cell.point)
            params = planned_params(experiment, method, point.values)
        else:
            params = _settle_champion(index, experiment, home, folder)
            result["files"] = {
                name: digest_bytes((home / name).read_bytes()) for name in result["files"]
            }
        result["imported_from"] = run.processor
        write_whole(home / Artifact.RESULT, json.dumps(result).encode(), is_precious=False)
        curves = load_curves(home / Artifact.CURVES)
        store.log(entry, metric_points(experiment, curves, 0, result), {"seed": seed, **params})
        store.artifacts.publish(entry)
        store.set_status(entry, "FINISHED", result.get("seconds", 0))
    else:
        store.set_status(entry, "FAILED")
    return entry


def _settle_champion(
    index: Index, experiment: Experiment, home: Path, bundle: Path
) -> dict[str, Any]:
    """Put its large input files into this store. Returns its run's parameters."""
    champion = load_champion(home / Artifact.CHAMPION)
    if champion.stored_inputs:
        held = {
            name: _store_input(index, bundle / "inputs" / old)
            for name, old in champion.stored_inputs.items()
        }
        replace(champion, stored_inputs=held).save(champion.folder)
    plugins = (champion.encoding, champion.encoding_params), (champion.task, champion.task_params)
    return run_params(experiment, champion.scramble, *plugins)


def _store_input(index: Index, folder: Path) -> str:
    path = next(folder.iterdir())
    return store_once(index, InputFile(path, path, path.read_bytes(), digest_file(path)))
