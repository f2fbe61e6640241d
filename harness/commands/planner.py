"""What `run` and `tune` do before any work."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib import import_module
from typing import Any

from rich.console import Console

from harness.engine import machine
from harness.engine.patches import Patches
from harness.engine.pool import Pool
from harness.engine.scouting import Repatched, Scout
from harness.engine.snapshot import Snapshot, some_of
from harness.registry import Registry, files, libraries
from harness.suite.additions import Addition
from harness.suite.loading import Suite
from harness.suite.plan import Plan
from harness.suite.planning import make_plan
from harness.suite.runs import Run


class Planner:
    """Makes plans for one command. `options` are those of its options that decide results."""

    def __init__(self, verb: str, suite: Suite, pool: Pool, console: Console, **options: Any):
        libraries.forget()
        files.forget_edited(and_plugin_files=True)
        patches = Patches.watching()
        added = listed(options["add"])
        classes = [each for each in added if isinstance(each, type)]
        self.registry = Registry([*suite.plugins, *listed(options["plugin"]), *classes])
        self.additions = [Addition.parse(getattr(each, "__name__", str(each))) for each in added]
        self.snapshot, self.pool = Snapshot(self.registry.built_in, patches), pool
        self._console, self._is_first = console, True
        self._record = {
            "command": shlex.join(["harness", verb, suite.given, *_words(options)]),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": machine.versions() | {"processor": machine.processor()},
        }

    def plan(self, suite: Suite, additions: Sequence[Addition] = ()) -> Plan:
        scout = Scout(self.pool, self.snapshot, self._while_workers_start)
        try:
            plan = make_plan(suite, self.registry, additions, scout, **self._record)
        except Repatched:
            return self.plan(suite, additions)
        patched = self.snapshot.patches.values.items() if self._is_first else ()
        if names := [f"{module}.{path}" for module, values in patched for path in values]:
            self._console.print(f"Taken from memory, and not from their files: {some_of(names)}")
        for failure in self.registry.failures if self._is_first else ():
            self._console.print(f"warning: {failure}", style="yellow")
        for omission in plan.omissions():
            self._console.print(omission, style="yellow")
        if self._is_first and self.pool.is_cluster:
            self._console.print("The runs go to the cluster, and wait until it has a worker.")
        self._is_first = False
        return plan

    def _while_workers_start(self, runs: Sequence[Run]) -> None:
        if self._is_first and (kernels := sys.modules.get("harness.numerics.kernels")):
            modules = {c.name: c.module for run in runs for c in run.recipe.plugins if c.module}
            if cold := [name for name, each in modules.items() if kernels.needs_compiling(each)]:
                self._console.print(
                    f"Compiling the kernels of {', '.join(cold)}. This happens once."
                )
        # This takes most of a second, so most bad input has been refused before.
        import_module("harness.commands.executing")


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def _words(options: dict[str, Any]) -> Iterator[str]:
    for name, given in options.items():
        for value in listed(given):
            yield from (f"--{name}", getattr(value, "__name__", str(value)))
