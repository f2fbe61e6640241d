"""What `harness tune` takes from a suite, and the suite that it writes."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from harness.api.errors import BadInput

from .documents import merge, moved, path_from, shipped_suites
from .loading import Suite
from .plan import Plan
from .schema import MAX_RUNS
from .spaces import Tuning

_HEADER = "# Written by `harness tune`.\n"
_USUAL = {"trials": 20, "seeds": 3}
_SEED_OFFSET = 1_000_000
"""Beyond the seeds that any one command can report."""


def tuning_efforts(suite: Suite, options: Mapping[str, int | None]) -> dict[str, Tuning]:
    """For each experiment. One that has been tuned keeps its effort, so that it stays equal."""
    given = {name: value for name, value in options.items() if value is not None}
    asked, efforts = _USUAL | given, {}
    if not 1 <= asked["trials"] <= (most := MAX_RUNS // asked["seeds"]):
        raise BadInput(f"--trials: expected from 1 to {most:,}, got {asked['trials']}")
    first_seed = _SEED_OFFSET + max(each.first_seed for each in suite.experiments.values())
    for name, table in suite.experiments.items():
        budget = {"population": table.population, "generations": table.generations} | asked
        efforts[name] = effort = table.tuning or Tuning(
            **budget, first_seed=first_seed, parameters={}
        )
        for option in (each for each in given if given[each] != getattr(effort, each)):
            raise BadInput(
                f"--{option}: the methods of {name} were tuned with {getattr(effort, option)}, "
                "as a newcomer must be. Leave it out, or tune the suite that this one extends"
            )
    return efforts


def check_destination(path: Path, suite: Suite) -> None:
    if not path.absolute().parent.is_dir() or not os.access(path.absolute().parent, os.W_OK):
        raise BadInput(f"--out: {path.parent} is not a folder that can be written to; give another")
    is_ours = path.is_file() and path.read_bytes().startswith(_HEADER.encode())
    if path.exists() and (not is_ours or path.resolve() in suite.files):
        raise BadInput(
            f"--out: {path} exists, and writing over it would lose a suite; give another"
        )


def tuned_text(
    suite: Suite,
    plan: Plan,
    winners: Mapping[tuple[str, str], Mapping[str, Any]],
    records: Mapping[str, Tuning],
    plugins: Sequence[Path],
    destination: Path,
) -> str:
    folder, experiments = destination.resolve().parent, {}
    for experiment in plan.experiments:
        name, methods = experiment.name, {}
        for method in experiment.methods:
            if own := {
                **(method.table if method.added else {}),
                **winners.get((name, method.label), {}),
            }:
                methods[method.label] = own
        table = {"tuning": records[name].model_dump(), "methods": methods}
        # A profile's own parameters would win over the experiment's.
        is_profiled = "methods" in suite.experiments[name].profiles.get(suite.profile or "", {})
        experiments[name] = {"profiles": {suite.profile: table}} if is_profiled else table
    document: dict[str, Any] = {"experiments": experiments}
    if not suite.files:
        document = merge(tomllib.loads(suite.text), document)
    document = moved(document, suite.folder, folder)
    files = [*document.pop("plugins", []), *(_relative(path, folder) for path in plugins)]
    top: dict[str, Any] = {"plugins": files} if files else {}
    if suite.files:
        is_shipped = suite.given in shipped_suites() and not (folder / suite.given).is_file()
        top = {"extends": suite.given if is_shipped else _relative(suite.path, folder)} | top
    return f"{_HEADER}\n{tomli_w.dumps(top | document)}"


def _relative(path: Path, folder: Path) -> str:
    return path_from(folder, path.expanduser().resolve())
