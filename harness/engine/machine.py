"""What a process runs on, and with which code."""

import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

from harness.registry.discovery import DISTRIBUTION
from harness.registry.inputs import Inputs, digest_bytes, digest_file, digest_input
from harness.registry.libraries import installations

_ROOT = Path(__file__).parents[1]
_DECIDES_RESULTS = (
    "api/*.py",
    "numerics/*.py",
    "engine/building.py",
    "engine/evolution.py",
    "engine/job.py",
    "engine/scoring.py",
    "engine/worker.py",
)
_NUMERIC = ("numpy", "numba", "llvmlite", "scipy")
_SHOWN = (DISTRIBUTION, *_NUMERIC, "deap", "cma", "pybullet", "mujoco", "gymnasium", "mlflow")
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def processor() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"


def versions() -> dict[str, str]:
    return dict(_versions(installations()))


@lru_cache(maxsize=1)
def _versions(installed: object) -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _SHOWN:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def core_inputs() -> Inputs:
    """What every run depends on, whatever its plugins are."""
    files = sorted(path for pattern in _DECIDES_RESULTS for path in _ROOT.glob(pattern))
    return {
        "its code": digest_bytes(" ".join(map(digest_file, files)).encode()),
        "Python": ".".join(platform.python_version_tuple()[:2]),
        **{f"import {name}": digest_input(f"import {name}", _ROOT) for name in _NUMERIC},
    }


def memory() -> float:
    """The bytes that this machine has, or less if a container or `ulimit` says so."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for path in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_bytes()))
    if sys.platform == "linux":
        limits += [psutil.Process().rlimit(r)[0] for r in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def forget_peak_memory() -> None:
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_bytes(b"5")


def peak_memory() -> float:
    """This process's most bytes since it last forgot them. Only Linux knows; elsewhere, now."""
    with suppress(OSError):
        return 1024 * int(Path("/proc/self/status").read_bytes().partition(b"VmHWM:")[2].split()[0])
    import psutil

    return psutil.Process().memory_info().rss


@contextmanager
def memory_limited(limit: float) -> Iterator[None]:
    """On Linux, asking for more raises `MemoryError`, before the system has to kill anything."""
    import psutil

    if sys.platform != "linux":
        yield
        return
    before = psutil.Process().rlimit(psutil.RLIMIT_DATA)
    psutil.Process().rlimit(psutil.RLIMIT_DATA, (int(limit), before[1]))
    try:
        yield
    finally:
        psutil.Process().rlimit(psutil.RLIMIT_DATA, before)
