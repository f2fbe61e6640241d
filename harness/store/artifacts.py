"""A run's files, always reached through a folder on this machine."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

from .layout import Entry
from .location import Location


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that a kill or a full disk leaves the old one, never a part."""
    draft = path.with_name(f"{path.name}.partial")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Artifacts:
    """For a local store the folder is the run's own. For a server it is a cache of it."""

    def __init__(self, client: Any, location: Location) -> None:
        self._client = client
        self._is_local = location.database is not None
        self._cache = location.folder / "cache"

    def _is_direct(self, entry: Entry) -> bool:
        return self._is_local and entry.artifact_uri.startswith("file://")

    def folder(self, entry: Entry) -> Path:
        if self._is_direct(entry):
            return Path(url2pathname(entry.artifact_uri.removeprefix("file://")))
        return self._cache / Path(entry.run_id).name

    def stage(self, entry: Entry) -> Path:
        """The folder to write into before `publish`."""
        folder = self.folder(entry)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def publish(self, entry: Entry, name: str = "") -> None:
        """Upload what was staged: everything, or one subfolder."""
        if not self._is_direct(entry):
            self._client.log_artifacts(entry.run_id, str(self.folder(entry) / name), name or None)

    def has(self, entry: Entry, name: str) -> bool:
        """Whether a file or folder exists, without downloading it."""
        if (self.folder(entry) / name).exists():
            return True
        listed = [] if self._is_direct(entry) else self._client.list_artifacts(entry.run_id)
        return any(artifact.path == name for artifact in listed)

    def is_lost(self, entry: Entry, name: str) -> bool:
        """True if the database was copied without its files. A server is taken at its word."""
        return self._is_direct(entry) and not self.has(entry, name)

    def fetch(self, entry: Entry, name: str) -> Path:
        path = self.folder(entry) / name
        if not self._is_direct(entry) and not path.exists():
            with tempfile.TemporaryDirectory(dir=self.stage(entry).parent) as draft:
                shutil.move(self._client.download_artifacts(entry.run_id, name, draft), path)
        return path
