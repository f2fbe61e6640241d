"""Everything that can be refused before any work."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from harness.api.errors import BadInput
from harness.engine.pool import Pool
from harness.registry import Registry, Source
from harness.suite.additions import Addition
from harness.suite.draft import Plan
from harness.suite.loading import Suite
from harness.suite.planning import make_plan


def plan_suite(
    suite: Suite, plugins: Sequence[Source], add: Sequence[str | type], console: Console
) -> Plan:
    classes = [each for each in add if isinstance(each, type)]
    registry = Registry([*suite.plugins, *plugins, *classes])
    additions = [Addition.parse(getattr(each, "__name__", str(each))) for each in add]
    plan = make_plan(suite, registry, additions)
    for failure in registry.failures:
        console.print(f"warning: {failure}", style="yellow")
    return plan


def output_folder(out: str | os.PathLike[str] | None, title: str) -> Path:
    folder = Path(out).expanduser() if out else Path("results", re.sub(r"[/\\]", "_", title))
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise BadInput(f"--out: {existing} is not a folder that can be written to; give another")
    return folder


def announce_compiling(plan: Plan, console: Console) -> None:
    from harness.numerics.kernels import need_compiling

    recipes = [cell.recipe for experiment in plan.experiments for cell in experiment.cells]
    codes = {part.code.name: part.code for each in recipes for part in (each.encoding, each.task)}
    if cold := [name for name, code in codes.items() if need_compiling(code.modules)]:
        console.print(f"Compiling the kernels of {', '.join(cold)}. This happens once.")


@contextmanager
def checking_fit(plan: Plan, pool: Pool) -> Iterator[None]:
    """Has the workers start each encoding on its task, while the block runs."""
    probes = [
        (cell, pool.submit("misfit", experiment.run(cell, experiment.seeds[0])))
        for experiment in plan.experiments
        for cell in experiment.cells
    ]
    yield
    for cell, probe in probes:
        if isinstance(reason := pool.collect(probe), str):
            plan.decline(cell, reason)
