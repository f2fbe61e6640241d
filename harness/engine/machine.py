"""What a process runs on, and with which code."""

import platform
from functools import cache
from pathlib import Path

from harness.api.sources import digest_files
from harness.registry.identity import DISTRIBUTION, version

_ROOT = Path(__file__).parents[1]
_NUMERIC = ("numpy", "numba", "llvmlite", "scipy", "deap", "cma", "pybullet")
_OPTIONAL = ("mujoco", "gymnasium")


@cache
def processor() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"


@cache
def versions() -> dict[str, str]:
    found = {name: version(name) for name in (DISTRIBUTION, *_NUMERIC, *_OPTIONAL, "mlflow")}
    return {"python": platform.python_version()} | {name: v for name, v in found.items() if v}


@cache
def core() -> dict[str, str | None]:
    """What a worker must have in common with its coordinator, besides the plugins."""
    folders = ("api", "engine", "registry", "suite")
    source = digest_files(path for name in folders for path in (_ROOT / name).glob("*.py"))
    python = ".".join(platform.python_version_tuple()[:2])
    return {"the harness": source, "python": python} | {name: version(name) for name in _NUMERIC}
