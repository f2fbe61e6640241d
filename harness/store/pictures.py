"""The pictures of a run's answer."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from .index import Index
from .layout import Artifact


def has_pictures(index: Index, run_id: str) -> bool:
    return index.store.artifacts.has(index.by_id[run_id], Artifact.PICTURES)


def read_pictures(index: Index, run_id: str) -> list[Path]:
    if not has_pictures(index, run_id):
        return []
    files = index.store.artifacts.fetch(index.by_id[run_id], Artifact.PICTURES).iterdir()
    return sorted(path for path in files if path.suffix in (".png", ".gif"))


def save_pictures(index: Index, run_id: str, pictures: Mapping[str, bytes]) -> None:
    artifacts, entry = index.store.artifacts, index.by_id[run_id]
    folder = artifacts.stage(entry)
    with index.store.locks.store, tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, Artifact.PICTURES)).mkdir()
        for name, content in pictures.items():
            (draft / Path(name).name).write_bytes(content)
        if not (folder / draft.name).exists():
            draft.rename(folder / draft.name)
    artifacts.publish(entry, Artifact.PICTURES)
