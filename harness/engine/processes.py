"""Local worker processes, each of which can die without harming the others' work."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import loky
from loky.process_executor import TerminatedWorkerError

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
_ATTEMPTS = 2
"""A worker may be killed from outside, so one death is not yet the run's fault."""

# loky renews a worker that has grown, as one does by compiling. That is welcome, and no news.
warnings.filterwarnings("ignore", "A worker was restarted", UserWarning, "loky")


class WorkerDied(Exception):
    """A job's worker process ended, each time that the job was tried."""


def _follow(coordinator: int) -> None:
    """Leave Ctrl-C to the coordinator, and end when it does, even by `kill -9`."""

    def watch() -> None:
        while os.getppid() == coordinator:
            time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class Processes(Executor):
    """One queue for all workers, but a pool for each: a death breaks every job in its pool."""

    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="harness-worker")
        self._pools: dict[int, Any] = {}
        self._lock = threading.Lock()
        self._is_shut = False

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._threads.submit(self._run, fn, *args, **kwargs)

    def _run(self, job: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        thread = threading.get_ident()
        for _ in range(_ATTEMPTS):
            try:
                with self._lock:
                    if self._is_shut:
                        raise RuntimeError("the workers have been shut down")
                    if thread not in self._pools:
                        self._pools[thread] = loky.ProcessPoolExecutor(
                            1, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD
                        )
                    future = self._pools[thread].submit(job, *args, **kwargs)
                return future.result()
            except TerminatedWorkerError as error:
                exit_codes = str(error).partition("workers are ")[2].partition("\n")[0]
                with self._lock:
                    self._pools.pop(thread).shutdown(wait=False)
        raise WorkerDied(f"its worker process died with exit code {exit_codes.strip('{}')}")

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Ends the workers at once: what they hold is at most a slice."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._is_shut = True
            pools = list(self._pools.values())
        for pool in pools:
            pool.shutdown(kill_workers=True)
