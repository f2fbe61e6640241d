"""The pictures of a run's answer."""

import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from PIL import Image

from .artifacts import Damaged
from .index import Index
from .layout import Artifact
from .tracking import if_permitted


def read_pictures(index: Index, run_id: str) -> list[Path] | None:
    """None if they have not been drawn, or are damaged."""
    with suppress(Damaged):
        return index.store.artifacts.read(index.by_id[run_id], Artifact.PICTURES, _verified)
    return None


def _verified(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.iterdir() if path.suffix in (".png", ".gif"))
    for path in paths:
        with Image.open(path) as picture:
            picture.verify()
    return paths


def save_pictures(index: Index, run_id: str, pictures: Mapping[str, bytes]) -> None:
    artifacts, entry = index.store.artifacts, index.by_id[run_id]
    folder = artifacts.stage(entry)
    with index.store.locks.store, tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, Artifact.PICTURES)).mkdir()
        for name, content in pictures.items():
            (draft / Path(name).name).write_bytes(content)
        shutil.rmtree(folder / draft.name, ignore_errors=True)
        draft.rename(folder / draft.name)
    with if_permitted():
        artifacts.publish(entry, Artifact.PICTURES)
