"""An exported champion, back with its task and its encoding."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from harness.api.arrays import Array
from harness.api.encoding import Encoding
from harness.api.errors import Unsupported
from harness.api.randomness import Stream
from harness.api.task import Task
from harness.api.validation import validate
from harness.engine.evolution import measure, prepare
from harness.registry import Registry, Source
from harness.store.champion import load_champion


class Replay:
    """Rebuilds, develops and scores what `harness show` exported.

    `plugins` are the files or classes of whatever is not installed, as for `harness.run`.
    """

    def __init__(self, folder: str | os.PathLike[str], plugins: Sequence[Source] = ()) -> None:
        self.champion = load_champion(folder)
        self._registry = Registry(plugins)

    @cached_property
    def task(self) -> Task:
        """The instance that the run met."""
        return self.make_task()

    @property
    def encoding(self) -> type[Encoding]:
        cls: type[Encoding] = self._registry.get("encoding", self.champion.encoding).cls
        return cls

    def make_task(self, **changes: Any) -> Task:
        """The run's task, with other values for some of its parameters."""
        cls = self._registry.get("task", self.champion.task).cls
        params = self._params(cls, self.champion.task, self.champion.task_params | changes)
        task: Task = cls(params, Stream.INSTANCE.rng(self.champion.seed))
        return task

    def develop(self, task: Task | None = None) -> Array:
        """The genome's weights, clipped as in a run, for the run's task or for another."""
        champion, cls, task = self.champion, self.encoding, task or self.task
        if champion.genome is None:
            raise Unsupported(f"{champion.encoding} exported no genome; use champion.weights")
        params = self._params(cls, champion.encoding, champion.encoding_params)
        developed = cls.develop(params, champion.genome, task.substrate)
        return prepare(developed, task, not cls.uses_target, "develop")

    def score(self, weights: Array | None = None, task: Task | None = None) -> float:
        """The score as the run measured it, by default of the exported weights."""
        task = task or self.task
        network = prepare(self.champion.weights if weights is None else weights, task, False, "it")
        return measure(task, network, self.champion.seed)[task.score.name]

    def _params(self, cls: Any, name: str, values: Mapping[str, Any]) -> Any:
        return validate(cls.Params, values, name, self.champion.folder)
