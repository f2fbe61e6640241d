"""Lets several commands share a store. The system frees a lock when its process dies."""

import uuid
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def try_lock(path: Path) -> BaseFileLock | None:
    lock = FileLock(path, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock


class Locks:
    def __init__(self, folder: Path) -> None:
        self._claims, self._commands = folder / "claims", folder / "commands"
        self._claims.mkdir(parents=True, exist_ok=True)
        self._commands.mkdir(exist_ok=True)
        self._held: dict[str, BaseFileLock] = {}
        self.store = FileLock(folder / "store.lock")
        """Held briefly, for changes that a look at the store decides on."""
        name = uuid.uuid4().hex
        with self.store:
            self._forget_ended_commands()
            (self._commands / name).touch()
            self._presence = FileLock(self._commands / f"{name}.lock", thread_local=False)
            self._presence.acquire()

    def _forget_ended_commands(self) -> None:
        """Only once none is left, so that each learns of all that have overlapped with it."""
        for path in self._commands.glob("*.lock"):
            if (lock := try_lock(path)) is None:
                return
            lock.release()
        for path in [*self._commands.iterdir(), *self._claims.iterdir()]:
            path.unlink()

    def had_company(self) -> bool:
        """Whether another command has used the store since this one opened it."""
        return len({path.stem for path in self._commands.iterdir()}) > 1

    def claim(self, key: str) -> bool:
        if lock := try_lock(self._claims / key):
            self._held[key] = lock
        return lock is not None

    def release(self, key: str) -> None:
        self._held.pop(key).release()

    def close(self) -> None:
        for key in list(self._held):
            self.release(key)
        self._presence.release()
