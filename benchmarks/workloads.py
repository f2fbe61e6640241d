"""Suites for the benchmarks of whole commands, and what running one costs."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from measuring import HARNESS, Cost, run_command

SUITE = "work.toml"
HILL_CLIMBER = Path(__file__).resolve().with_name("hill_climber.py")
THROUGH = {
    "command": (*HARNESS, "run", SUITE, "--workers", "1"),
    "python": (
        sys.executable,
        "-c",
        f"import harness; raise SystemExit(harness.run({SUITE!r}, workers=1, quiet=True).failed)",
    ),
}


class Work(NamedTuple):
    """One experiment. `task` is its table in a suite, and each method is an encoding's name."""

    task: Mapping[str, Any]
    population: int
    generations: int
    methods: tuple[str, ...] = ("hyperneat", "wavelet")
    seeds: int = 1
    plugins: tuple[Path, ...] = ()

    def write(self, folder: Path) -> None:
        lines = [
            f"plugins = {json.dumps([str(path) for path in self.plugins])}",
            "[experiments.work]",
            *(f"{key} = {getattr(self, key)}" for key in ("population", "generations", "seeds")),
            *(f"task.{key} = {json.dumps(value)}" for key, value in self.task.items()),
            *(f'methods.{name}.plugin = "{name}"' for name in self.methods),
        ]
        (folder / SUITE).write_text("\n".join(lines))

    def run(self, folder: Path, through: str = "command") -> Cost:
        """On one worker, into the folder's store."""
        self.write(folder)
        return run_command(THROUGH[through], folder)


def read_runs(folder: Path) -> pd.DataFrame:
    """The runs of the one suite that has been run in this folder."""
    (table,) = folder.glob("results/*/runs.csv")
    return pd.read_csv(table)
