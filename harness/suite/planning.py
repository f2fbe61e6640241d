"""From a suite to its plan, refusing all that can be refused before any work."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from harness.api.errors import BadInput, NotInstalled, suggest
from harness.api.task import Score
from harness.registry import Registry
from harness.registry.choice import Choice

from .additions import Addition
from .claim_checks import check_claims
from .expanding import Expander, Expansion, check_counts
from .loading import Suite
from .plan import Cell, Experiment, Plan
from .runs import Run
from .schema import MAX_WEIGHTS

_BYTES_A_WEIGHT = 10
"""A batch in float32, the one before it, and room to work in."""


@dataclass(frozen=True)
class TaskFacts:
    """What planning needs to know of a task's first instance."""

    score: Score
    connections: int = 0
    has_target: bool = True
    reference_lines: dict[str, float] = field(default_factory=dict)
    remark: str = ""


class Lack(str):
    """A scout's reason, where that is a library which is not installed."""


class Scout(Protocol):
    """Tries plugins out, which planning cannot do in its own process."""

    memory: float
    """The most bytes that a run can have."""

    def inspect(
        self, tasks: Sequence[tuple[Choice, Run, range]], runs: Sequence[Run]
    ) -> list[TaskFacts | str]:
        """For each task, in a run with these seeds: its facts, or what is wrong with its input.

        `runs` are all that will follow, for which it may get ready.
        """

    def try_out(self, runs: Sequence[Run], memory: float) -> list[str | None]:
        """Why each run's encoding does not fit, if so. The largest needs about this many bytes."""


def make_plan(
    suite: Suite, registry: Registry, additions: Sequence[Addition], scout: Scout, **record: Any
) -> Plan:
    """Everything that the suite will run, or `BadInput`. `record` is kept with the plan."""
    check_counts(suite, len(additions))
    expander = Expander(suite, registry, additions)
    expansions = {name: expander.expand(name) for name in suite.experiments}
    for label in set(suite.without) - expander.labels:
        raise BadInput(f"--without: unknown method {label!r}; {suggest(label, expander.labels)}")
    lacks: dict[str, str] = {}

    def leave_out(experiment: str, reason: str) -> None:
        """Whole, since a comparison that lacks a method or a point would be another one."""
        lacks.setdefault(experiment, reason)
        if len(lacks) == len(expansions):
            lines = [f"{suite.where(name)}: {why}" for name, why in lacks.items()]
            raise NotInstalled("\n".join([*lines, "No other experiment is left to run."]))

    runs = [run for expansion in expansions.values() for run in expansion.runs]
    facts = _inspect(suite, runs, scout, leave_out)
    runs = [run for run in runs if run.experiment not in lacks]
    memory = max(_memory(suite, run, facts, scout.memory) for run in runs)
    misfits: dict[tuple[str, str], str] = {}

    def decline(run: Run, reason: str) -> None:
        """An error if the suite names the encoding, and a note if it was added."""
        if (method := expansions[run.experiment].methods[run.method]).added:
            misfits.setdefault((run.experiment, run.method), reason)
        elif isinstance(reason, Lack):
            leave_out(run.experiment, f"{reason}; or use --without {run.method}")
        else:
            raise BadInput(
                f"{method.where}: {method.plugin!r} does not fit: {reason}; remove this method"
            )

    for run in runs:
        task = run.recipe.task
        if run.recipe.encoding.uses_target and not facts[id(task), run.experiment].has_target:
            decline(run, f"it needs a task with a target, and {task.name!r} has none")
    for name, expansion in expansions.items():  # before anything has to be compiled
        if name not in lacks:
            whole = _experiment(suite, name, expansion, facts, {}, 1)
            check_claims(whole, suite.where(name), bool(suite.profile))
    runs = [run for run in runs if (run.experiment, run.method) not in misfits]
    for run, reason in zip(runs, scout.try_out(runs, memory), strict=True):
        if reason:
            decline(run, reason)
    skips = [f"{method} skips {name}: {reason}" for (name, method), reason in misfits.items()]
    kept = [each for each in expansions.items() if each[0] not in lacks]
    return Plan(
        suite=suite.name,
        profile=suite.profile,
        description=suite.description,
        text=suite.text,
        experiments=[_experiment(suite, *each, facts, misfits) for each in kept],
        not_installed=lacks,
        notes=[
            *dict.fromkeys(f.remark for f in facts.values() if f.remark),
            *expander.notes,
            *skips,
        ],
        **record,
    )


Facts = Mapping[tuple[int, str], TaskFacts]
"""By the id of a task's choice and its experiment."""


def _inspect(
    suite: Suite, runs: Sequence[Run], scout: Scout, leave_out: Callable[[str, str], None]
) -> Facts:
    tasks = {
        (id(task), run.experiment): (task, run, suite.experiments[run.experiment].seed_range)
        for run in runs
        for task in (run.recipe.task, *run.recipe.transfers.values())
    }
    facts = {}
    for key, found in zip(tasks, scout.inspect(list(tasks.values()), runs), strict=True):
        if isinstance(found, Lack):
            leave_out(key[1], found)
        elif isinstance(found, str):
            raise BadInput(f"{suite.where(key[1])}.task: {found}")
        else:
            facts[key] = found
    return facts


def _memory(suite: Suite, run: Run, facts: Facts, limit: float) -> float:
    recipe, most = run.recipe, 0
    counts = [(recipe.task, recipe.population, "task")]
    for task, networks, key in [*counts, *((t, 1, "transfer") for t in recipe.transfers.values())]:
        connections = facts[id(task), run.experiment].connections
        most = max(most, needed := networks * connections * _BYTES_A_WEIGHT)
        if networks * connections > MAX_WEIGHTS:
            problem = f"is over the limit of {MAX_WEIGHTS:,} weights"
        elif needed > limit:
            problem = f"needs about {needed / 1e9:.1f} GB of memory, of {limit / 1e9:.1f} GB"
        else:
            continue
        raise BadInput(
            f"{suite.where(run.experiment)}.{key}: a population of {networks:,} × {connections:,} "
            f"connections {problem}; lower the population or the task's size"
        )
    return most


def _experiment(
    suite: Suite,
    name: str,
    expansion: Expansion,
    facts: Facts,
    misfits: Mapping[tuple[str, str], str],
    most_seeds: int | None = None,
) -> Experiment:
    table = suite.experiments[name]
    seeds = list(table.seed_range[:most_seeds])
    if not (runs := [run for run in expansion.runs if (name, run.method) not in misfits]):
        reason = misfits[name, method := expansion.runs[0].method]
        raise BadInput(f"{method} skips {name}: {reason}; that leaves it with no method")
    cells = [
        Cell(
            method=run.method,
            point=run.point,
            reference_lines=facts[id(run.recipe.task), name].reference_lines,
            keys=[run.recipe.key(seed) for seed in seeds],
            connections=facts[id(run.recipe.task), name].connections,
            recipe=run.recipe,
        )
        for run in runs
    ]
    labels = [label for label in expansion.methods if (name, label) not in misfits]
    own = {
        "name": name,
        "task": table.task.plugin,
        "task_params": table.task.params,
        "score": facts[id(runs[0].recipe.task), name].score,
        "seeds": seeds,
        "methods": [expansion.methods[label] for label in labels],
        "points": expansion.points,
        "cells": cells,
        "complexity": expansion.complexity,
        "claims": [
            c
            for c in table.claims
            if not suite.leaves_out(c.method) and not suite.leaves_out(c.than)
        ],
        "note": f"{table.note} {table.tuning.describe(labels) if table.tuning else ''}".strip(),
    }
    return Experiment(**dict(table) | own)
