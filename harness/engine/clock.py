"""Times evolution, leaving out what is no part of it, and ends a worker that hangs."""

import faulthandler
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import IO, Any

_GRACE_SECONDS = 1.0
"""A run that is only slow gets to the end of its batch, and spares its worker."""
_LEAST_FOR_A_TEST, _MOST_FOR_COMPILING = 30.0, 900.0
_in_use: list["Clock"] = []


def _cpu_seconds() -> float:
    """Of every thread of this process, and of the processes that it has started."""
    times = os.times()
    total = time.process_time() + times.children_user + times.children_system
    if _may_have_children():
        import psutil

        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                total += sum(child.cpu_times()[:4])
    return total


def _may_have_children() -> bool:
    """Searching the table of processes can take longer than a generation, so it is kept rare."""
    if sys.platform != "linux":
        return _had_children(int(time.monotonic()))
    with suppress(ChildProcessError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return True
    return False


@lru_cache(maxsize=1)
def _had_children(second: int) -> bool:
    import psutil

    return bool(psutil.Process().children())


class Clock:
    """CPU and wall time, which stand still outside `running`, while paused and while excused."""

    def __init__(self) -> None:
        self._cpu = self._wall = 0.0
        self._pauses = 1

    @property
    def is_going(self) -> bool:
        return not self._pauses

    @property
    def cpu_seconds(self) -> float:
        return self._cpu + (_cpu_seconds() if self.is_going else 0)

    @property
    def seconds(self) -> float:
        return self._wall + (time.perf_counter() if self.is_going else 0)

    @contextmanager
    def _shifted(self, pauses: int) -> Iterator[None]:
        self._shift(pauses)
        try:
            yield
        finally:
            self._shift(-pauses)

    def _shift(self, pauses: int) -> None:
        self._cpu, self._wall = self.cpu_seconds, self.seconds
        self._pauses += pauses
        if self.is_going:
            self._cpu -= _cpu_seconds()
            self._wall -= time.perf_counter()
        watchdog.update()

    @contextmanager
    def running(self) -> Iterator[None]:
        _in_use.append(self)
        try:
            with self._shifted(-1):
                yield
        finally:
            _in_use.remove(self)

    def paused(self) -> Any:
        return self._shifted(1)


class Watchdog:
    """Ends this process if a run overstays its time limit. It needs no help from the GIL."""

    def __init__(self) -> None:
        self.log: IO[bytes] | None = None
        self.is_excused = False
        self._limit: float | None = None
        self._clock = Clock()

    def watch(self, limit: float | None, clock: Clock | None = None) -> None:
        self._limit, self._clock = limit, clock or Clock()
        faulthandler.cancel_dump_traceback_later()
        self.update()

    def update(self) -> None:
        if self._limit is None or self.log is None:
            return
        if self.is_excused:
            seconds = _MOST_FOR_COMPILING
        elif self._clock.is_going:
            seconds = max(self._limit - self._clock.seconds, 0) + _GRACE_SECONDS
        else:
            seconds = max(_LEAST_FOR_A_TEST, 10 * self._limit)
        seconds = min(seconds, threading.TIMEOUT_MAX / 2)
        faulthandler.dump_traceback_later(seconds, exit=True, file=self.log)


watchdog = Watchdog()


@contextmanager
def excused() -> Iterator[None]:
    """No run pays for importing or compiling, which only the first on a worker would do."""
    if watchdog.is_excused or threading.current_thread() is not threading.main_thread():
        yield
        return
    with ExitStack() as stack:
        watchdog.is_excused = True
        stack.callback(watchdog.update)
        stack.callback(setattr, watchdog, "is_excused", False)
        for clock in _in_use:
            stack.enter_context(clock.paused())
        watchdog.update()
        yield


def excuse_compiling() -> None:
    """From now on. Numba holds its lock while it compiles a kernel or loads one."""
    from numba.core import event

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            entered.append(excused())
            entered[-1].__enter__()

        def on_end(self, _: Any) -> None:
            entered.pop().__exit__(None, None, None)

    entered: list[Any] = []
    event.register("numba:compiler_lock", Listener())
