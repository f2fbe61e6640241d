"""What the benchmarks share: Markdown tables, and the cost of a call or of a whole command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

HARNESS = (sys.executable, "-m", "harness")
MEGABYTE = 1e6
_POLL_SECONDS = 0.1


def print_header(*columns: str) -> None:
    print()
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="harness-benchmark-") as folder:
        yield Path(folder)


class Cost(NamedTuple):
    """Seconds, with the children's CPU time included, and peaks of resident megabytes."""

    wall: float
    cpu: float
    coordinator_memory: float
    worker_memory: float
    output: str


def run_command(
    command: Sequence[str], folder: Path, status: int = 0, env: Mapping[str, str] | None = None
) -> Cost:
    """Run it in the folder, on that folder's own store. It must end with this status."""
    inherited = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    log, peaks = folder / "output.txt", dict[int, float]()
    before, start = os.times(), time.perf_counter()
    with log.open("w") as output:
        process = psutil.Popen(
            command, cwd=folder, env={**inherited, **(env or {})}, stdout=output, stderr=output
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                for member in (process, *process.children(recursive=True)):
                    # Until it starts its own program, a child shows its parent's memory.
                    if member is process or member.cmdline() != process.cmdline():
                        memory = member.memory_info().rss / MEGABYTE
                        peaks[member.pid] = max(peaks.get(member.pid, 0), memory)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_POLL_SECONDS)
    wall, after = time.perf_counter() - start, os.times()
    if process.returncode != status:
        raise SystemExit(f"{command} ended with status {process.returncode}:\n{log.read_text()}")
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    coordinator = peaks.pop(process.pid, 0)
    return Cost(wall, cpu, coordinator, max(peaks.values(), default=0), log.read_text())
