"""Stores each command's plan, with the runs that stand for it, and finds a suite's latest."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from harness.api.errors import BadInput, suggest
from harness.suite.documents import find_suite, path_from, read, shipped_suites
from harness.suite.loading import SuiteSource, name_of_dict
from harness.suite.plan import Plan, title_of

from .artifacts import Damaged, write_whole
from .index import Index
from .layout import COMMANDS, Artifact, Entry, Kind, Tag
from .location import Location
from .tracking import Store


@dataclass
class Roster:
    """What a command found in the store. The runs that it makes itself carry its id in a tag."""

    reused: dict[str, str] = field(default_factory=dict)
    """A run's id, by its key."""
    retired: list[str] = field(default_factory=list)
    """The runs that `--fresh` has set aside, and the keys of those that it is to make."""
    made: dict[str, str] = field(default_factory=dict)
    """Only in format 1, whose runs have no such tag."""


def save_plan(index: Index, plan: Plan, source: str, roster: Roster, origin: str = "") -> Entry:
    store, tags = index.store, {Tag.SUITE: plan.title, Tag.SOURCE: source}
    tags |= {Tag.FRESH: "true"} if roster.retired else {}
    tags |= {Tag.ORIGIN: origin} if origin else {}
    entry = store.create_run(COMMANDS, plan.title, Kind.PLAN, tags)
    text = json.dumps(plan.model_dump(mode="json", by_alias=True))
    write_whole(store.artifacts.stage(entry) / Artifact.PLAN, text.encode())
    save_roster(store, entry, roster)
    store.set_status(entry, "FINISHED")
    index.add(entry)
    return entry


def save_roster(store: Store, entry: Entry, roster: Roster) -> None:
    write_whole(store.artifacts.stage(entry) / Artifact.ROSTER, json.dumps(asdict(roster)).encode())
    store.artifacts.publish(entry)


def read_plan(index: Index, entry: Entry) -> Plan:
    try:
        return index.store.artifacts.read(
            entry, Artifact.PLAN, partial(_parse_plan, entry.tags[Tag.FORMAT])
        )
    except Damaged as error:
        raise Damaged(f"{error}; run the suite again, which reuses its finished runs") from None


def _parse_plan(version: str, path: Path) -> Plan:
    plan = json.loads(path.read_bytes())
    # Format 1 gave every experiment the diagnostic that this suite now asks for.
    for experiment in plan["experiments"] if version == "1" else ():
        experiment["complexity"] = read(shipped_suites()["complexity"])[1]["complexity"]
    return Plan.model_validate(plan)


def read_roster(index: Index, entry: Entry) -> Roster:
    artifacts = index.store.artifacts
    if entry.tags[Tag.FORMAT] == "1":
        return artifacts.read(entry, Artifact.PLAN, _roster_of_format_1)
    return artifacts.read(
        entry, Artifact.ROSTER, lambda path: Roster(**json.loads(path.read_bytes()))
    )


def _roster_of_format_1(path: Path) -> Roster:
    roster = Roster()
    for experiment in json.loads(path.read_bytes())["experiments"]:
        for cell in experiment["cells"]:
            for key, run_id, reused in zip(
                cell["keys"], cell["run_ids"], cell["reused"], strict=True
            ):
                (roster.reused if reused else roster.made)[key] = run_id
    return roster


def source_of(path: Path, location: Location) -> str:
    """Where a suite is, in a form that survives moving it together with the store."""
    path = path.resolve()
    if path in map(Path.resolve, shipped_suites().values()):
        return path.stem
    return path_from(_base(location), path)


def name_for(index: Index, path: Path, stem: str) -> str:
    """A suite's name in this store: its own, unless another file has taken that."""
    location, source = index.store.location, source_of(path, index.store.location)
    holders = {_name(entry): entry.tags.get(Tag.SOURCE) for entry in _own_plans(index)}
    folder = path.resolve().parent.name
    names = [
        stem,
        *(f"{stem} ({each})" for each in (folder, *range(2, len(holders) + 3))),
    ]
    own = [name for name in names if holders.get(name) == source]
    return (own or [name for name in names if not _is_there(holders.get(name), location)])[0]


def name_for_import(index: Index, name: str) -> str:
    """Imported results never hide a suite that was run here."""
    is_taken = any(
        _name(each) == name and Tag.ORIGIN not in each.tags for each in _own_plans(index)
    )
    return f"{name} (imported)" if is_taken else name


def latest_plan(index: Index, suite: SuiteSource, profile: str | None) -> Entry:
    """With no profile given and none stored without one, the latest under any profile."""
    name = _stored_name(index, suite)
    others = [entry for entry in index.of_kind(Kind.PLAN) if not index.store.owns(entry)]
    entries = [entry for entry in (*others, *_own_plans(index)) if entry.is_finished]
    title = title_of(name, profile)
    exact = [entry for entry in entries if entry.tags[Tag.SUITE] == title]
    profiled = [entry for entry in entries if entry.tags[Tag.SUITE].startswith(f"{title}@")]
    for entry in (exact or profiled)[-1:]:
        return entry
    known = suggest(title, {entry.tags[Tag.SUITE] for entry in entries})
    raise BadInput(f"{title!r} has not been run in the store at {index.store.location}; {known}")


def _stored_name(index: Index, suite: SuiteSource) -> str:
    if isinstance(suite, Mapping):
        return name_for(index, Path(name := name_of_dict(suite)), name)
    path, sources = Path(suite).expanduser(), {e.tags.get(Tag.SOURCE) for e in _own_plans(index)}
    if path.is_file() or str(suite) in sources & shipped_suites().keys():
        return name_for(index, path := find_suite(suite), path.stem)
    return path.stem if path.suffix.lower() == ".toml" else path.name  # its name in the store


def _own_plans(index: Index) -> list[Entry]:
    return [entry for entry in index.of_kind(Kind.PLAN) if index.store.owns(entry)]


def _name(entry: Entry) -> str:
    return entry.tags[Tag.SUITE].rpartition("@")[0] or entry.tags[Tag.SUITE]


def _base(location: Location) -> Path:
    return location.database.parent if location.database else Path.cwd()


def _is_there(source: str | None, location: Location) -> bool:
    return bool(source) and (
        source in shipped_suites() or (_base(location) / str(source)).is_file()
    )
