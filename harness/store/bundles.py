"""One suite's results as a zip that can be handed on: see docs/formats.md."""

import io
import json
import re
import shutil
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from harness.api.errors import BadInput
from harness.engine.champion import load_champion
from harness.registry.inputs import ABSENT, UNSTEADY, digest_bytes
from harness.suite.plan import Plan

from .artifacts import write_whole
from .curves import load_curves
from .index import Index
from .layout import Artifact, Entry, Tag
from .outcomes import read_champion, read_input, read_outcome
from .results import Results

FORMAT = 1
MAX_BYTES = 2_000_000_000
"""The most that a bundle may unpack to, the arrays inside its files included."""
_MAX_FILES, _CONTENTS = 1_000_000, "bundle.json"
_ID = "[0-9a-f]{32}"
_FILE = r"[\w-][\w.-]{0,99}"
_MEMBER = re.compile(
    rf"bundle\.json|inputs/{_ID}/{_FILE}|runs/{_ID}/"
    rf"(result\.json|curves\.npz|champion/(champion\.json|weights\.npy|coordinates\.npz|inputs/{_FILE}))"
)
# The folders of an absolute path. Names with spaces are taken to end before the next option.
_NAME = r"""(?:(?! -)[^/\\\n"'=,;:])*"""
_FOLDERS = re.compile(
    rf"(?<![\w.:/)\]-])(?:~?(?:/{_NAME})+/|[A-Za-z]:(?:[/\\]{_NAME})+[/\\])(?=\w)"
)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s\"']*@")
Identifier = Annotated[str, StringConstraints(pattern=f"^{_ID}$")]


class BundledRun(BaseModel):
    origin: Identifier
    """Its id in the store where it was made."""
    key: Identifier
    setting: Identifier
    processor: str
    versions: str
    failure: str | None = None
    published: str = ""
    """Who made it, if it was taken from a suite's published results. It then has no champion."""


class Contents(BaseModel):
    format: int
    plan: Plan
    runs: list[BundledRun]
    digests: dict[str, str] = Field(default_factory=dict)
    """Of each large input file. A run's own files have theirs in its `result.json`."""


def write_bundle(index: Index, results: Results, path: Path) -> int:
    """Returns how many runs it holds."""
    plan, buffer = results.manifest, io.BytesIO()
    keys = plan.run_keys()
    entries = [index.by_id[run_id] for run_id in dict.fromkeys(results.runs["run_id"])]
    runs, files = [], dict[str, bytes]()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as bundle:
        for entry in (entry for entry in entries if entry.tags[Tag.KEY] in keys):
            tags = index.store.backend.details(entry.run_id).tags
            origin = tags.get(Tag.ORIGIN, entry.run_id)
            runs.append(
                {"origin": origin, "key": tags[Tag.KEY], "setting": tags[Tag.SETTING]}
                | {"processor": tags["processor"], "versions": tags["versions"]}
                | {"failure": None if entry.is_finished else tags.get(Tag.FAILURE, "")}
                | {"published": tags.get(Tag.PUBLISHED, "")}
            )
            for name, content in _run_files(index, entry, files) if entry.is_finished else ():
                bundle.writestr(f"runs/{origin}/{name}", content)
        for name, content in files.items():
            bundle.writestr(name, content)
        digests = {name: digest_bytes(content) for name, content in files.items()}
        described = {"plan": plan.model_dump(mode="json", by_alias=True), "runs": runs}
        contents = {"format": FORMAT, **_anonymous(described), "digests": digests}
        bundle.writestr(_CONTENTS, json.dumps(contents))
    try:
        write_whole(path, buffer.getvalue())
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    return len(runs)


def _run_files(index: Index, entry: Entry, inputs: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    result = dict(read_outcome(index, entry))
    files = {Artifact.CURVES: index.store.artifacts.fetch(entry, Artifact.CURVES).read_bytes()}
    if Tag.PUBLISHED not in entry.tags:
        files |= _champion_files(index, entry, inputs)
    files = {
        name: data for name, data in files.items() if _MEMBER.fullmatch(f"runs/{'0' * 32}/{name}")
    }
    result["files"] = {name: digest_bytes(content) for name, content in files.items()}
    if "dependencies" in result:
        result["dependencies"] = {
            owner: dict(map(_shareable, read.items()))
            for owner, read in result["dependencies"].items()
        }
    yield from files.items()
    yield Artifact.RESULT, json.dumps(result, separators=(",", ":")).encode()


def _champion_files(index: Index, entry: Entry, inputs: dict[str, bytes]) -> dict[str, bytes]:
    champion = read_champion(index, entry.run_id)
    paths = filter(Path.is_file, champion.folder.rglob("*"))
    files = {p.relative_to(champion.folder.parent).as_posix(): p.read_bytes() for p in paths}
    record = json.loads(files["champion/champion.json"])
    record |= _anonymous({key: record[key] for key in ("encoding_params", "task_params")})
    files["champion/champion.json"] = json.dumps(record, separators=(",", ":")).encode()
    for name, holder in champion.stored_inputs.items():
        if (member := f"inputs/{holder}/input{Path(name).suffix}") not in inputs:
            inputs[member] = read_input(index, holder)
    return files


def _shareable(read: tuple[str, str]) -> tuple[str, str]:
    """A variable may hold a secret, and a path is private. A run that read one is not reused."""
    name, digest = read
    is_private = name.startswith("$") and digest != ABSENT
    return _anonymous(name), UNSTEADY if is_private or _anonymous(name) != name else digest


def _anonymous(value: Any) -> Any:
    """With no credential in an address, and only the last part of each absolute path."""
    if isinstance(value, dict):
        return {key: _anonymous(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_anonymous, value))
    return _FOLDERS.sub("", _CREDENTIALS.sub("", value)) if isinstance(value, str) else value


@contextmanager
def open_bundle(path: Path) -> Iterator[tuple[Contents, Path]]:
    """What it holds, and a folder with its files. All of it has been checked."""
    with TemporaryDirectory() as scratch:
        try:
            with zipfile.ZipFile(path) as bundle:
                contents = _unpack(bundle, Path(scratch))
            _verify(contents, Path(scratch))
        except FileNotFoundError as error:
            problem = (
                "there is no such file"
                if not path.exists()
                else f"it lacks {Path(error.filename).name}"
            )
            raise BadInput(f"{path}: {problem}. Nothing was imported") from None
        except _Refused as error:
            raise BadInput(f"{path}: {error}. Nothing was imported") from None
        except Exception as error:
            cause = str(error).partition("\n")[0].replace(scratch, "")[:200]
            raise BadInput(
                f"{path} is damaged, or is no bundle ({cause}). Nothing was imported"
            ) from None
        yield contents, Path(scratch)


class _Refused(Exception):
    """The message says why."""


def _unpack(bundle: zipfile.ZipFile, folder: Path) -> Contents:
    members = [member for member in bundle.infolist() if not member.is_dir()]
    _check_size(sum(member.file_size for member in members), len(members))
    described = json.loads(bundle.read(_CONTENTS))
    if (found := described["format"]) != FORMAT:
        raise _Refused(
            f"it has format {found}, and this harness reads {FORMAT}; upgrade the harness"
        )
    for member in members:
        if not _MEMBER.fullmatch(member.filename) or stat.S_ISLNK(member.external_attr >> 16):
            raise _Refused(f"it holds {member.filename!r:.120}, which no bundle has")
    for member in members:
        (folder / member.filename).parent.mkdir(parents=True, exist_ok=True)
        # zipfile reads no more than the size that a member declares.
        with bundle.open(member) as source, (folder / member.filename).open("xb") as copy:
            shutil.copyfileobj(source, copy)
    total = sum(member.file_size for member in members)
    for arrays in folder.rglob("*.npz"):
        with zipfile.ZipFile(arrays) as inner:
            _check_size(total := total + sum(each.file_size for each in inner.infolist()), 0)
    return Contents.model_validate(described)


def _check_size(size: int, files: int) -> None:
    if size > MAX_BYTES or files > _MAX_FILES:
        raise _Refused(
            f"it unpacks to over the limit of {MAX_BYTES:,} bytes or {_MAX_FILES:,} files"
        )


def _verify(contents: Contents, folder: Path) -> None:
    plan = contents.plan
    keys = plan.run_keys()
    for experiment in plan.experiments:
        labels = {(m.label, p.label) for m in experiment.methods for p in experiment.points}
        for cell in experiment.cells:
            if len(cell.keys) != len(experiment.seeds) or (cell.method, cell.point) not in labels:
                raise ValueError(f"the experiment {experiment.name!r} does not add up")
    if not plan.title.strip(".") or not keys >= {run.key for run in contents.runs}:
        raise ValueError("its runs are not its suite's")
    _demand_digests(folder, contents.digests)
    for run in (run for run in contents.runs if run.failure is None):
        home = folder / "runs" / run.origin
        result = json.loads((home / Artifact.RESULT).read_bytes())
        _demand_digests(home, result["files"])
        [
            float(value)
            for value in (result["score"], result["evaluations"], *result["metrics"].values())
        ]
        load_curves(home / Artifact.CURVES, 1, 1)
        held = {} if run.published else load_champion(home / Artifact.CHAMPION).stored_inputs
        for holder in held.values():
            if not any(name.startswith(f"inputs/{holder}/") for name in contents.digests):
                raise ValueError("an input file is missing")


def _demand_digests(folder: Path, digests: dict[str, str]) -> None:
    present = (
        {path.relative_to(folder).as_posix() for path in folder.rglob("*")} if digests else set()
    )
    for name, digest in digests.items():
        if name not in present or digest_bytes((folder / name).read_bytes()) != digest:
            raise ValueError(f"{name} is missing, or is not what was exported")
