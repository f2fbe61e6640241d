"""Every job runs in a process of the harness's own, whichever executor it came through.

There no code is older than the command, all that is read can be traced, the CPU time is the
run's alone, and a run that hangs or crashes harms no other.
"""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from harness.api.errors import Stopped

from .forking import Forked, Template, python_calling
from .records import Failure

READY, CRASH_LOG = b"\nthe worker is ready\n", "crash.log"
_THREADS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")
ENVIRONMENT = {
    **{f"{library}_THREADS": "1" for library in _THREADS},
    "PYTHONHASHSEED": "0",  # or else the order of a set would differ from run to run
}
if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP: dict[str, Any] = {"process_group": 0}
"""Options with which Ctrl-C reaches the command alone, which then ends what it has started."""
_IDLE_SECONDS = 20
"""A cluster's worker is not told when a command ends, and may serve two at once."""
_ATTEMPTS = 2
"""A worker may be killed from outside, so one death is not yet the run's fault."""


def send(pipe: IO[bytes], message: bytes) -> None:
    for part in (len(message).to_bytes(8), message):
        rest = memoryview(part)
        while rest:
            rest = rest[pipe.write(rest) :]


def receive(pipe: IO[bytes]) -> bytes:
    """The next message, which is empty if the other end has gone."""

    def read(size: int) -> bytes:
        parts = []
        while size and (part := pipe.read(min(size, 1 << 20))):
            parts.append(part)
            size -= len(part)
        return b"" if size else b"".join(parts)

    return read(int.from_bytes(read(8)))


def end_children(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def end_group(process: "subprocess.Popen[bytes] | Forked") -> None:
    """End a process that was started with `OWN_GROUP`, and all that it has started."""
    if process.poll() is None:
        end_children(process.pid)
        process.kill()
    if sys.platform != "win32":  # what it started is orphaned if it has died, but is in its group
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Needs(NamedTuple):
    """What a command asks of the processes that do its jobs."""

    command: str
    paths: Sequence[str]
    """Added to what this process can import from."""
    built_in: Sequence[str] | None
    """The built-in plugins' modules that it will use. None if they must not be loaded ahead."""


class Process:
    """Serves one command."""

    def __init__(self, needs: Needs, fork: Callable[..., Forked | None]) -> None:
        self.command, self._is_ready = needs.command, False
        self.idle_since: float | None = None
        self._folder = Path(tempfile.mkdtemp(prefix="harness-"))
        path = [*map(str, dict.fromkeys([*sys.path, *needs.paths]))]
        forked = needs.built_in is not None and fork(
            command=needs.command, path=path, modules=needs.built_in, folder=str(self._folder)
        )
        self._process: Any = forked or subprocess.Popen(
            python_calling("child.serve", path, self._folder),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ENVIRONMENT,
            **OWN_GROUP,
        )

    def call(self, request: bytes) -> bytes:
        """The reply, which is empty if the process has died."""
        with suppress(OSError, ValueError):
            while not self._is_ready and (line := self._process.stdout.readline()):
                self._is_ready = line == READY.lstrip()
            send(self._process.stdin, request)
            return receive(self._process.stdout)
        return b""

    def last_words(self) -> tuple[str, str]:
        """How it ended, and the traceback that it left, if any."""
        status, log = self._process.wait(), ""
        with suppress(OSError):
            log = (self._folder / CRASH_LOG).read_text("utf-8", "replace")
        return signal.Signals(-status).name if status < 0 else f"exit code {status}", log

    def end(self) -> None:
        end_group(self._process)
        self._process.stdin.close()
        self._process.stdout.close()
        shutil.rmtree(self._folder, ignore_errors=True)


class _Processes:
    """Those that this process has started, for its own command or as a cluster's worker."""

    def __init__(self) -> None:
        self._all: list[Process] = []
        self._ended: set[str] = set()
        self._lock = threading.Lock()
        self._template: Template | None = None

    def warm_up(self, command: str) -> Template | None:
        """Have a template get ready. Other systems cannot fork a process that has used NumPy."""
        variables = os.environ | ENVIRONMENT
        if sys.platform == "linux" and not (self._template and self._template.suits(variables)):
            self._template = Template(variables)
        if template := self._template:
            template.begin(command)
        return template

    def _fork(self, **request: Any) -> Forked | None:
        for _ in range(_ATTEMPTS):
            template = self.warm_up(request["command"])
            if template and (forked := template.fork(**request)):
                return forked
            self._template = None
        return None

    def take(self, needs: Needs) -> Process:
        command = needs.command
        with self._lock:
            if command.partition("/")[0] in self._ended:
                raise Stopped("the command has ended")
            for process in [each for each in self._all if each.idle_since]:
                if process.command == command:
                    process.idle_since = None
                    return process
                is_replaced = process.command.partition("/")[0] == command.partition("/")[0]
                if is_replaced or time.monotonic() > (process.idle_since or 0) + _IDLE_SECONDS:
                    self._remove(process)
            self._all.append(Process(needs, self._fork))
            return self._all[-1]

    def discard(self, process: Process) -> None:
        with self._lock:
            self._remove(process)

    def end(self, command: str) -> None:
        """At once: what they hold is at most a slice."""
        with self._lock:
            self._ended.add(command)
            for process in [each for each in self._all if each.command.startswith(command)]:
                self._remove(process)

    def _remove(self, process: Process) -> None:
        self._all = [each for each in self._all if each is not process]
        process.end()


PROCESSES = _Processes()
if sys.platform != "win32":  # a ProcessPoolExecutor forks
    os.register_at_fork(after_in_child=PROCESSES.__init__)  # type: ignore[misc]


def run_apart(needs: Needs, function: Callable[..., Any], job: Any, *arguments: Any) -> Any:
    """`function(job, *arguments)`, or a `Failure` if it hangs or kills its process."""
    request = pickle.dumps((function, job, arguments))
    for _ in range(_ATTEMPTS):
        process = PROCESSES.take(needs)
        if reply := process.call(request):
            process.idle_since = time.monotonic()
            if isinstance(result := pickle.loads(reply), Stopped):
                raise result
            return result
        ending, log = process.last_words()
        PROCESSES.discard(process)
        if log.startswith("Timeout"):
            limit = job.run.time_limit
            return Failure(f"TimeoutError: over the time limit of {limit:g} s, and stuck", log)
    return Failure(f"WorkerDied: its worker process died with {ending}", log)
