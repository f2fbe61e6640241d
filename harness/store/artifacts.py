"""A run's files, always reached through a folder on this machine."""

import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.request import url2pathname

from harness.api.errors import BadInput
from harness.registry.inputs import digest_bytes, digest_file

from .layout import Entry
from .location import Location

if TYPE_CHECKING:
    from .client import Client

Content = TypeVar("Content")


def write_whole(path: Path, content: bytes, is_precious: bool = True) -> None:
    """Write a file so that a kill or a full disk leaves the old one, never a part.

    If it is precious, so does a power cut, at the price of waiting for the disk.
    """
    draft = path.with_name(f"{path.name}.partial")
    try:
        with draft.open("wb") as file:
            file.write(content)
            if is_precious:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


class Damaged(BadInput):
    """One of a run's files is missing, cut short or out of reach. The message names it."""


class Artifacts:
    """Where a run's files are on a disk, the folder is the run's own. Otherwise it is a cache."""

    def __init__(self, client: Callable[[], "Client"], location: Location) -> None:
        self._client, self._is_server = client, location.is_server
        self._cache = location.folder / "cache"
        self._shared: dict[str, Path] = {}

    def can_reach(self, uri: str) -> bool:
        """A server's own artifacts need that server, and a folder may be another machine's."""
        if folder := _as_folder(uri):
            return os.access(folder, os.W_OK)
        return self._is_server or not uri.startswith("mlflow-artifacts:")

    def folder(self, entry: Entry) -> Path:
        return _as_folder(entry.artifact_uri) or self._cache / Path(entry.run_id).name

    def stage(self, entry: Entry) -> Path:
        """The folder to write into before `publish`."""
        folder = self.folder(entry)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def publish(self, entry: Entry, name: str = "") -> None:
        """Upload what was staged: everything, or one subfolder."""
        if not _as_folder(entry.artifact_uri):
            self._client().upload(entry, self.folder(entry) / name, name or None)

    def attach(self, entry: Entry, files: Mapping[str, Path]) -> None:
        """Give a run these files, by their names there."""
        folder = self.stage(entry)
        for name, source in files.items():
            if not _as_folder(entry.artifact_uri):
                self._client().upload(entry, source, name.rpartition("/")[0] or None)
            if digest_file(path := folder / name) != digest_file(source):
                path.parent.mkdir(exist_ok=True)
                self.write_shared(path, source.read_bytes())

    def write_shared(self, path: Path, content: bytes) -> None:
        """For what many runs have alike: one file stands for all, where the disk has hard links."""
        path.unlink(missing_ok=True)
        key = digest_bytes(content)
        try:
            path.hardlink_to(self._shared[key])
        except (KeyError, OSError):
            path.write_bytes(content)
            self._shared[key] = path

    def has(self, entry: Entry, name: str) -> bool:
        """Whether a file or folder exists, without downloading it."""
        if (self.folder(entry) / name).exists():
            return True
        is_remote = not _as_folder(entry.artifact_uri) and self.can_reach(entry.artifact_uri)
        listed = self._client().call("list_artifacts", entry.run_id) if is_remote else []
        return any(artifact.path == name for artifact in listed)

    def fetch(self, entry: Entry, name: str) -> Path:
        if not (path := self.folder(entry) / name).exists():
            if not self.has(entry, name):
                raise Damaged(f"{self._describe(entry, name)} is missing or out of reach")
            with tempfile.TemporaryDirectory(dir=self.stage(entry).parent) as draft:
                copy = self._client().call("download_artifacts", entry.run_id, name, draft)
                shutil.move(copy, path)
        return path

    def read(self, entry: Entry, name: str, parse: Callable[[Path], Content]) -> Content:
        """A damaged copy in the cache is fetched again."""
        for is_last in (bool(_as_folder(entry.artifact_uri)), True):
            path = self.fetch(entry, name)
            try:
                return parse(path)
            except Exception:
                if is_last:
                    break
                shutil.rmtree(self.folder(entry))
        raise Damaged(f"{self._describe(entry, name)} is damaged")

    def _describe(self, entry: Entry, name: str) -> str:
        return f"{_as_folder(entry.artifact_uri) or entry.artifact_uri}/{name}"


@lru_cache(maxsize=16)
def _as_folder(uri: str) -> Path | None:
    if uri.startswith("file://"):
        return Path(url2pathname(uri.removeprefix("file://")))
    return Path(uri) if Path(uri).is_absolute() else None
