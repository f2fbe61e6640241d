"""An exported champion, back with its task and its encoding."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.api.arrays import Array
from harness.api.encoding import Encoding
from harness.api.errors import BadInput, Unsupported
from harness.api.task import Task
from harness.engine.building import build_task, seen_substrate
from harness.engine.champion import load_champion
from harness.engine.evolution import measure, prepare
from harness.registry import Registry, Source
from harness.registry.choice import configure
from harness.registry.discovery import Kind


class Replay:
    """Rebuilds, develops and scores what `harness show` exported.

    `plugins` are the files or classes of whatever is not installed, as for `harness.run`.
    """

    def __init__(
        self, folder: str | os.PathLike[str], plugins: Source | Sequence[Source] = ()
    ) -> None:
        self.champion = load_champion(folder)
        """As `load_champion` gives it."""
        self._registry = Registry(plugins)

    @cached_property
    def task(self) -> Task:
        """The instance that the run met."""
        return self.make_task()

    @property
    def encoding(self) -> type[Encoding]:
        """The class of the run's encoding."""
        cls: type[Encoding] = self._registry.get("encoding", self.champion.encoding).cls
        return cls

    def make_task(self, **changes: Any) -> Task:
        """The run's task, with other values for some of its parameters."""
        cls = self._registry.get("task", self.champion.task).cls
        params = self._params("task", self.champion.task, self.champion.task_params | changes)
        return build_task(cls, params, self.champion.seed)

    def develop(self, task: Task | None = None) -> Array:
        """The genome's weights, clipped as in a run, for the run's task or for another.

        Raises `Unsupported` if the encoding cannot develop them.
        """
        champion, cls, task = self.champion, self.encoding, task or self.task
        if champion.genome is None:
            raise Unsupported(f"{champion.encoding} exported no genome; use champion.weights")
        values = dict(champion.encoding_params)
        if "optimizer" not in cls.Params.model_fields:  # developing needs none
            values.pop("optimizer", None)
        params = self._params("encoding", champion.encoding, values)
        substrate = seen_substrate(task, champion.seed, champion.scramble)
        developed = cls.develop(params, champion.genome, substrate)
        return prepare(developed, task, not cls.uses_target, "develop")

    def score(self, weights: Array | None = None, task: Task | None = None) -> float:
        """The score as the run measured it, by default of the exported weights."""
        task = task or self.task
        network = prepare(self.champion.weights if weights is None else weights, task, False, "it")
        return measure(task, network, self.champion.seed)[task.score.name]

    def _params(self, kind: Kind, name: str, values: Mapping[str, Any]) -> Any:
        given, plugin = self._with_inputs(values), self._registry.get(kind, name)
        return configure(self._registry, plugin, {name: given}, self.champion.folder).params

    def _with_inputs(self, value: Any) -> Any:
        """A champion that is still in its store finds large input files in a run next to it."""
        if isinstance(value, Mapping):
            return {key: self._with_inputs(part) for key, part in value.items()}
        if isinstance(value, list):
            return list(map(self._with_inputs, value))
        folder, held = self.champion.folder, self.champion.stored_inputs
        if not isinstance(value, str) or value not in held or (folder / value).exists():
            return value
        for runs in folder.resolve().parents[1:3]:  # MLflow's client adds a level, `artifacts`
            for path in (runs / Path(held[value]).name).glob("**/input/*"):
                return str(path)
        raise BadInput(f"{folder} lacks the large file {value}; export the run with `harness show`")
