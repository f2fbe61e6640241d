"""Where jobs run: local processes, a Dask cluster, or any executor."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from harness.api.errors import BadInput, Stopped

from . import machine
from .processes import Processes, WorkerDied
from .records import Failure

Result = TypeVar("Result")


def _dispatch(core: dict[str, str | None], job: str, *arguments: Any) -> Any:
    from . import worker  # here, so that only workers pay for its imports

    return worker.call(core, getattr(worker, job), *arguments)


@dataclass(frozen=True)
class Pool:
    executor: Executor
    size: Callable[[], int]
    """How many workers there are now."""
    is_local: bool = False
    deaths: tuple[type[Exception], ...] = (WorkerDied,)

    def submit(self, job: str, *arguments: Any) -> Future[Any]:
        """Run the function of this name in `worker`."""
        try:
            return self.executor.submit(_dispatch, machine.core(), job, *arguments)
        except Exception as error:
            raise _lost(error) from error

    def collect(self, future: Future[Result]) -> Result | Failure:
        """A job's result, or a failure if it killed its worker. Raises if the pool has gone."""
        try:
            return future.result()
        except self.deaths as error:
            return Failure(f"{type(error).__name__}: {error}")
        except Stopped:
            raise
        except (Exception, CancelledError) as error:
            raise _lost(error) from error


def _lost(error: BaseException) -> Stopped:
    return Stopped(f"the workers could not run a job ({type(error).__name__}: {error})")


@contextmanager
def open_pool(
    workers: int | None, scheduler: str | None, executor: Executor | None
) -> Iterator[Pool]:
    from loky import cpu_count

    if workers is not None and workers < 1:
        raise BadInput(f"--workers: expected 1 or more, got {workers}")
    if scheduler and (workers or executor):
        raise BadInput("--scheduler brings its own workers; leave out --workers and the executor")
    count = workers or getattr(executor, "_max_workers", None) or cpu_count()
    if scheduler:
        with _connect(scheduler) as client:
            yield _dask_pool(client)
    elif executor is None:
        with Processes(count) as processes:
            yield Pool(processes, lambda: count, is_local=True)
    elif type(executor).__module__.startswith("distributed."):
        yield _dask_pool(getattr(executor, "_client", executor))
    else:
        yield Pool(executor, lambda: count)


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


def _dask_pool(client: Any) -> Pool:
    from distributed import KilledWorker

    def size() -> int:
        try:
            return max(1, len(client.nthreads()))
        except Exception as error:
            raise _lost(error) from error

    return Pool(client.get_executor(pure=False), size, deaths=(KilledWorker,))
