"""A run in a worker's process: its plugins loaded, and what they have read."""

import os
import pickle
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from harness.api.errors import Stopped
from harness.api.randomness import Stream, set_global_generators
from harness.api.task import Task
from harness.registry.choice import Choice, Sources
from harness.registry.inputs import digest_input, locate
from harness.registry.libraries import library_of
from harness.registry.tracing import TRACE
from harness.suite.runs import Run

from . import machine
from .building import build_encoding, build_task
from .clock import Clock, excused, watchdog
from .evolution import Evolution
from .patches import Patches
from .records import Dependencies

core_inputs = cache(machine.core_inputs)


@dataclass(frozen=True)
class Job:
    """A run, with the source of its plugins."""

    run: Run
    sources: Mapping[str, Sources] = field(default_factory=dict)
    patches: Patches = field(default_factory=Patches)

    def begin(self) -> None:
        recipe = self.run.recipe
        sent = [choice for choice in recipe.plugins if not choice.module] or recipe.plugins
        for choice in recipe.plugins:
            choice.settle(self.sources.get(choice.code, {}))
        files = [file.place() for choice in recipe.choices for file in choice.files]
        TRACE.begin_job([choice.code for choice in sent], files)
        watchdog.watch(self.run.time_limit)
        core_inputs()

    def load(self, choice: Choice) -> tuple[Any, Any]:
        if choice.file:
            TRACE.note_source(choice.code, choice.settle({}) / choice.file.name)
        with TRACE.loading(choice.code, choice.package), excused():
            loaded = choice.load()
            self.patches.apply()
        return loaded

    def task(self, choice: Choice, seed: int) -> Task:
        cls, params = self.load(choice)
        _seed_global_generators(seed)
        return build_task(cls, params, seed)

    def start(self, task: Task, seed: int) -> Evolution:
        recipe, clock = self.run.recipe, Clock()
        cls, params = self.load(recipe.encoding)
        chosen = recipe.encoding.optimizer
        loaded = chosen and self.load(chosen)
        optimizer = partial(loaded[0], loaded[1]) if loaded else None
        budget = recipe.population, recipe.generations
        _seed_global_generators(seed)
        watchdog.watch(self.run.time_limit, clock)
        with clock.running():
            encoding = build_encoding(cls, params, task, *budget, seed, optimizer, recipe.scramble)
        return Evolution(encoding, *budget, seed, clock)

    def resume(self, state: bytes | None) -> Evolution | None:
        for choice in self.run.recipe.plugins if state else ():
            self.load(choice)
        # A state that cannot be read costs time only: the run starts again.
        with suppress(Exception), excused():
            evolution, generators = pickle.loads(state or b"")
            set_global_generators(generators)
            watchdog.watch(self.run.time_limit, evolution.clock)
            return evolution  # type: ignore[no-any-return]
        return None

    def dependencies(self) -> Dependencies:
        found = {"harness": core_inputs()}
        for choice in self.run.recipe.plugins:
            home = choice.settle({})
            inputs, marks = TRACE.inputs(choice.code, home), choice.marks
            if not any(map(os.path.isabs, inputs)):  # such a path may lead from its folder
                del marks["its folder"]
            name = f"import {choice.package}"
            if choice.package and library_of(str(locate(name, home))):
                inputs[name] = digest_input(name, home)
            found[choice.kind] = marks | inputs
        return found


@contextmanager
def catching() -> Iterator[list[BaseException]]:
    """Whatever a plugin raises is its own run's failure, `SystemExit` and the like too."""
    caught: list[BaseException] = []
    try:
        yield caught
    except Stopped:
        raise
    except BaseException as error:
        caught.append(error)


# Plugins should not use the global generators. For those that do, results stay repeatable.
def _seed_global_generators(seed: int) -> None:
    word = int(Stream.GLOBALS.rng(seed).integers(2**32))
    random.seed(word)
    np.random.seed(word)  # noqa: NPY002
