"""Asks the resolver whether pip would have to compile anything, on each system and Python.

    python scripts/wheels.py            # the default install; fails if it needs a compiler
    python scripts/wheels.py --extras   # and lists what each extra lacks; up to half an hour

It needs uv, from the extra `dev`. A resolver that is told to take only wheels falls back on old
releases, and pip does not. So this resolves as pip would, and then looks for each release's wheel.
"""

import subprocess
import sys
import tempfile
import tomllib
from itertools import product
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYTHONS = ("3.11", "3.12", "3.13")
SYSTEMS = {
    "Linux x86-64": "x86_64-manylinux_2_28",
    "Linux aarch64": "aarch64-manylinux_2_28",
    "macOS arm64": "aarch64-apple-darwin",
    "macOS x86-64": "x86_64-apple-darwin",
    "Windows x86-64": "x86_64-pc-windows-msvc",
}
VERSIONS = {"newest": [], "constraints.txt": ["--constraints=constraints.txt"]}


def lacking(options: list[str], cache: str) -> str:
    """The releases that have no wheel, or why there is no solution."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--quiet"]
    command += ["--format=pylock.toml", f"--cache-dir={cache}", *options]
    for network in (["--offline"], []):  # the index is asked once, and not for every system
        done = subprocess.run([*command, *network], cwd=ROOT, capture_output=True, encoding="utf-8")
        if done.returncode == 0:
            packages = tomllib.loads(done.stdout)["packages"]
            return ", ".join(f"{p['name']} {p['version']}" for p in packages if "wheels" not in p)
    return " ".join(done.stderr.split())[:200]


def main() -> int:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"] if "--extras" in sys.argv else ()
    status = 0
    for python, versions in product(PYTHONS, VERSIONS):
        # Offline, uv takes any release that it has seen, so it must see only this Python's.
        with tempfile.TemporaryDirectory() as cache:
            for system, platform in SYSTEMS.items():
                target = [f"--python-platform={platform}", f"--python-version={python}"]
                target += VERSIONS[versions]
                problem = lacking(target, cache)
                status |= bool(problem)
                print(f"Python {python}, {versions}, {system}: {problem or 'ok'}", flush=True)
                for extra in extras:
                    if problem := lacking([*target, f"--extra={extra}"], cache):
                        print(f"    [{extra}] {problem}", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
