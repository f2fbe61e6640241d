"""Stores each command's manifest, and finds a suite's latest one."""

from harness.api.errors import BadInput, suggest
from harness.suite.plan import Plan as Manifest
from harness.suite.plan import title_of

from .artifacts import write_whole
from .index import Index
from .layout import COMMANDS, Artifact, Entry, Kind, Tag
from .tracking import Store


def save_manifest(store: Store, manifest: Manifest, entry: Entry | None = None) -> Entry:
    """Store a new manifest, or write over the entry's."""
    tags = {Tag.SUITE: manifest.title}
    entry = entry or store.create_run(COMMANDS, manifest.title, Kind.MANIFEST, tags)
    path = store.artifacts.stage(entry) / Artifact.MANIFEST
    write_whole(path, manifest.model_dump_json(by_alias=True).encode())
    store.artifacts.publish(entry)
    store.set_status(entry, "FINISHED")
    return entry


def latest_manifest(index: Index, suite: str, profile: str | None) -> Manifest:
    """With no profile given and none stored without one, the latest under any profile."""
    artifacts = index.store.artifacts
    entries = [
        entry
        for entry in reversed(index.of_kind(Kind.MANIFEST))
        if entry.is_finished and not artifacts.is_lost(entry, Artifact.MANIFEST)
    ]
    title = title_of(suite, profile)
    exact = [entry for entry in entries if entry.tags[Tag.SUITE] == title]
    profiled = [entry for entry in entries if entry.tags[Tag.SUITE].startswith(f"{title}@")]
    for entry in exact or profiled:
        return Manifest.model_validate_json(artifacts.fetch(entry, Artifact.MANIFEST).read_bytes())
    known = suggest(title, {entry.tags[Tag.SUITE] for entry in entries})
    raise BadInput(f"{title!r} has not been run in the store at {index.store.location}; {known}")
