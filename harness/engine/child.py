"""The main loop of a worker's process: it does the jobs that come in on its standard input."""

import faulthandler
import gc
import importlib
import os
import pickle
import queue
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from harness.api.errors import Stopped
from harness.registry.choice import scratch
from harness.registry.tracing import TRACE

from . import tryouts, worker  # noqa: F401 - before the tracing, which would compile them afresh
from .clock import excuse_compiling, excused, watchdog
from .processes import CRASH_LOG, READY, end_children, receive, send

_job: Any = None


def serve() -> None:
    """For a worker that is a new process."""
    start_tracing()
    work(Path(sys.argv[2]))


def start_tracing() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    excuse_compiling()
    TRACE.install(_importing)


@contextmanager
def _importing() -> Iterator[None]:
    is_outermost = not watchdog.is_excused
    with excused():
        yield
        if is_outermost and _job:
            _job.patches.apply()


def import_built_in(module: str) -> None:
    """Ahead of any job. What it imports is traced, and counts for each job that imports it."""
    with TRACE.loading(module, module.partition(".")[0]):
        importlib.import_module(module)


def work(folder: Path) -> None:
    global _job
    gc.freeze()  # what is here stays, and collecting it would copy a forked process's memory
    gc.enable()
    scratch.append(folder)
    requests, replies = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
    # What plugins print or read must stay out of the two pipes, and so must processes they fork.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=replies.close)
        os.register_at_fork(after_in_child=lambda: setattr(watchdog, "log", None))
    watchdog.log = (folder / CRASH_LOG).open("wb")
    faulthandler.enable(watchdog.log)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs, folder), daemon=True).start()
    with suppress(BrokenPipeError):
        replies.write(READY)
    while True:
        function, _job, arguments = pickle.loads(jobs.get())
        try:
            _job.begin()
            result: Any = function(_job, *arguments)
        except Stopped as error:
            result = error
        watchdog.watch(None)
        sys.stdout.flush()
        with suppress(BrokenPipeError):  # the command has gone, and `_listen` is about to notice
            send(replies, pickle.dumps(result))


def _listen(requests: IO[bytes], jobs: "queue.SimpleQueue[bytes]", folder: Path) -> None:
    """The pipe closes when the command ends, even by `kill -9`, and then so does this process."""
    while message := receive(requests):
        jobs.put(message)
    end_children(os.getpid())
    if watchdog.log:
        watchdog.log.close()  # Windows removes no open file
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
