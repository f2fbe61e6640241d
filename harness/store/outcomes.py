"""The files of a finished run. `result.json` is written last, and has a digest of each other."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.engine.champion import Champion, load_champion
from harness.engine.records import Progress
from harness.registry.choice import InputFile
from harness.registry.inputs import digest_bytes, digest_file
from harness.suite.runs import Run

from .artifacts import Damaged, write_whole
from .curves import load_curves, pack_curves
from .index import Index
from .layout import COMMANDS, FORMAT, PUBLISHED_SECONDS, Artifact, Entry, Kind, Tag

TOTALS = ("score", "evaluations", "cpu_seconds", PUBLISHED_SECONDS, "invalid", "memory_mb")
_LARGEST_COPIED = 16_000
"""A larger input file is stored once, and not with each champion."""
_ALIKE_IN_ALL_SEEDS = (f"{Artifact.CHAMPION}/coordinates", f"{Artifact.CHAMPION}/inputs/")


def store_inputs(index: Index, run: Run) -> dict[str, str]:
    """For each of a run's large input files, the id of the run that holds it."""
    large = (file for file in _inputs(run) if len(file.content) > _LARGEST_COPIED)
    return {file.name.as_posix(): store_once(index, file) for file in large}


def save_outcome(
    index: Index, entry: Entry, run: Run, progress: Progress, champion: Champion
) -> dict[str, Any]:
    export = {file.name.as_posix(): file.content for file in _inputs(run)} | champion.files()
    files = {Artifact.CURVES: pack_curves(progress.curves)} | {
        f"{Artifact.CHAMPION}/{name}": content
        for name, content in export.items()
        if name not in champion.stored_inputs
    }
    result = {
        "score": champion.score,
        "evaluations": progress.evaluations,
        "cpu_seconds": progress.cpu_seconds,
        "invalid": progress.invalid,
        "memory_mb": round(progress.memory / 1e6),
        "seconds": progress.seconds,
        "metrics": champion.metrics,
        "dependencies": progress.dependencies,
    }
    return save_files(index, entry, files, result)


def save_files(
    index: Index, entry: Entry, files: dict[str, bytes], result: dict[str, Any]
) -> dict[str, Any]:
    folder = index.store.artifacts.stage(entry)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.startswith(_ALIKE_IN_ALL_SEEDS):
            index.store.artifacts.write_shared(folder / name, content)
        else:
            (folder / name).write_bytes(content)
    digests = {name: digest_bytes(content) for name, content in files.items()}
    index.outcomes[entry.run_id] = result = {"format": FORMAT, **result, "files": digests}
    write_whole(folder / Artifact.RESULT, json.dumps(result).encode(), is_precious=False)
    return result


def _inputs(run: Run) -> list[InputFile]:
    return [file for choice in run.recipe.plugins for file in choice.files]


def read_outcome(index: Index, entry: Entry) -> dict[str, Any]:
    """A finished run's `result.json`. Raises `Damaged` unless all of its files are whole."""
    read = index.store.artifacts.read
    if entry.run_id not in index.outcomes:
        result = read(entry, Artifact.RESULT, _parse_result)
        for name, digest in result.get("files", {}).items():
            top, _, rest = name.partition("/")
            try:
                read(entry, top, lambda path: _demand(path / rest, digest))  # noqa: B023
            except Damaged as error:
                raise Damaged(str(error).replace(f"/{top} is", f"/{name} is")) from None
        if "files" not in result:
            read(entry, Artifact.CURVES, load_curves)
            read(entry, Artifact.CHAMPION, load_champion)
        index.outcomes[entry.run_id] = result
    return index.outcomes[entry.run_id]


def read_champion(index: Index, run_id: str) -> Champion:
    return index.store.artifacts.read(index.by_id[run_id], Artifact.CHAMPION, load_champion)


def read_input(index: Index, run_id: str) -> bytes:
    """A large input file, by the id in a champion's `stored_inputs`."""
    if run_id not in index.by_id:
        raise Damaged(f"the run {run_id}, which held an input file, has been deleted")
    entry = index.by_id[run_id]
    return index.store.artifacts.read(entry, Artifact.INPUT, lambda at: _only(at).read_bytes())


def _only(folder: Path) -> Path:
    [path] = folder.iterdir()
    return path


def _parse_result(path: Path) -> dict[str, Any]:
    result = json.loads(path.read_bytes())
    return {**result, "score": float(result["score"]), "metrics": dict(result["metrics"])}


def _digest(path: Path) -> str:
    return digest_bytes(path.read_bytes())


def _demand(path: Path, digest: str) -> None:
    if _digest(path) != digest:
        raise ValueError(path)


def store_once(index: Index, file: InputFile) -> str:
    if file.digest not in index.inputs:
        index.inputs[file.digest] = _holder(index, file) or _add_holder(index, file)
    return index.inputs[file.digest]


def _holder(index: Index, file: InputFile) -> str | None:
    read = index.store.artifacts.read
    for entry in index.finished(file.digest):
        with suppress(Damaged):
            if read(entry, Artifact.INPUT, lambda at: digest_file(_only(at))) == file.digest:
                return entry.run_id
    return None


def _add_holder(index: Index, file: InputFile) -> str:
    store = index.store
    entry = store.create_run(COMMANDS, file.origin.name, Kind.INPUT, {Tag.KEY: file.digest})
    (folder := store.artifacts.stage(entry) / Artifact.INPUT).mkdir()
    write_whole(folder / file.origin.name, file.content)
    store.artifacts.publish(entry)
    store.set_status(entry, "FINISHED")
    index.add(entry)
    return entry.run_id
