"""Where jobs go: to this machine's cores, to a Dask cluster, or to any executor."""

import re
import sys
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

from harness.api.errors import BadInput, Outage, Stopped
from harness.registry.libraries import library_of

from .job import Job
from .processes import PROCESSES, Needs, run_apart
from .records import Failure

Result = TypeVar("Result")
_MOST_SCOUTS_FOR_A_CLUSTER = 4


class Pool(ExitStack):
    """One command's workers."""

    def __init__(
        self, workers: int | None, scheduler: str | None, executor: Executor | None
    ) -> None:
        from loky import cpu_count

        super().__init__()
        if workers is not None and workers < 1:
            raise BadInput(f"--workers: expected 1 or more, got {workers}")
        if scheduler and (workers or executor):
            raise BadInput(
                "--scheduler brings its own workers; leave out --workers and the executor"
            )
        self._command, self._renewals = uuid.uuid4().hex, 0
        PROCESSES.warm_up(f"{self._command}/0")
        self._count = workers or getattr(executor, "_max_workers", None) or cpu_count()
        self._client = self.enter_context(_connect(scheduler)) if scheduler else None
        if type(executor).__module__.startswith("distributed."):
            self._client = getattr(executor, "_client", executor)
        self._given = self._client.get_executor(pure=False) if self._client else executor
        self.is_cluster = self._client is not None
        self.is_local = self._given is None or isinstance(self._given, ThreadPoolExecutor)
        self.local_size = sys.maxsize
        self.limit_local_jobs(
            self._count if self.is_local else min(cpu_count(), _MOST_SCOUTS_FOR_A_CLUSTER)
        )
        self.built_in: Sequence[str] = ()
        """The modules of the built-in plugins that the jobs will use."""
        self.callback(PROCESSES.end, self._command)

    def limit_local_jobs(self, count: int) -> None:
        """From now on, at most this many run on this machine at once."""
        if count < self.local_size:
            self.local_size = count
            self._threads = ThreadPoolExecutor(count, thread_name_prefix="harness-worker")
            self.callback(self._threads.shutdown, wait=False, cancel_futures=True)

    def size(self) -> int:
        """How many workers there are now."""
        try:
            if self._client:
                return max(1, sum(self._client.nthreads().values()))
        except Exception as error:
            raise _lost(error) from error
        return self._count if self._given else self.local_size

    def renew(self) -> None:
        """Later jobs get processes that have imported nothing yet."""
        self._renewals += 1

    def submit(
        self, function: Callable[..., Result], job: Job, *arguments: Any, here: bool = False
    ) -> "Future[Result | Failure]":
        """Run one of `worker`'s jobs; `here`, on this machine even if there is a cluster."""
        executor: Any = self._threads if here else self._given or self._threads
        paths = [entry for entry in sys.path if entry and not library_of(f"{entry}/_")]
        # Values from memory are set as their modules are imported.
        built_in = None if job.patches.values else self.built_in
        needs = Needs(f"{self._command}/{self._renewals}", paths, built_in)
        try:
            return executor.submit(run_apart, needs, function, job, *arguments)  # type: ignore[no-any-return]
        except Exception as error:
            raise _lost(error) from error

    def collect(self, future: "Future[Result | Failure]") -> Result | Failure:
        """A job's result, or a failure if it killed its worker. Raises if the pool has gone."""
        try:
            return future.result()
        except Stopped:
            raise
        except (Exception, CancelledError) as error:
            if type(error).__name__ == "KilledWorker":
                return Failure.of(error)
            raise _lost(error) from error


def _lost(error: BaseException) -> Stopped:
    """An error from the job itself, as where the harness is not installed, would only recur."""
    kind = Stopped if isinstance(error, ImportError | AttributeError | TypeError) else Outage
    return kind(f"the workers could not run a job ({type(error).__name__}: {error})")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise BadInput("--scheduler needs Dask; install the harness's `cluster` extra") from None
    try:
        return Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        shown = re.sub(r"[^/]*@", "", address)
        raise BadInput(
            f"--scheduler: no Dask scheduler answers at {shown}; "
            "start one with `dask scheduler`, and give its address as tcp://HOST:PORT"
        ) from None
