"""Times evolution, leaving out what is no part of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class Clock(event.Listener):  # type: ignore[misc]
    """CPU and wall time that stand still while paused, and while Numba compiles or loads."""

    def __init__(self) -> None:
        self._cpu = self._wall = 0.0
        self._pauses = 1

    @property
    def cpu_seconds(self) -> float:
        return self._cpu + (0 if self._pauses else time.thread_time())

    @property
    def seconds(self) -> float:
        return self._wall + (0 if self._pauses else time.perf_counter())

    def on_start(self, _: Any = None) -> None:
        self._cpu, self._wall = self.cpu_seconds, self.seconds
        self._pauses += 1

    def on_end(self, _: Any = None) -> None:
        self._pauses -= 1
        if not self._pauses:
            self._cpu -= time.thread_time()
            self._wall -= time.perf_counter()

    @contextmanager
    def running(self) -> Iterator[None]:
        self.on_end()
        try:
            with event.install_listener("numba:compiler_lock", self):
                yield
        finally:
            self.on_start()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.on_start()
        try:
            yield
        finally:
            self.on_end()
