"""A run, and the key under which it is stored."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harness.registry.parcel import Parcel

RESULTS_VERSION = 1
"""Raised whenever a change outside the plugins alters results. A golden test insists on it."""


def digest_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Recipe:
    """All that decides a run's results, except for its seed."""

    encoding: Parcel
    task: Parcel
    population: int
    generations: int
    transfers: dict[str, Parcel]
    """Other instances of the task, on which the final genome is tested too."""

    @property
    def budget(self) -> int:
        return self.population * self.generations

    @property
    def contents(self) -> dict[str, dict[str, str]]:
        """The digests of code and input files, to tell a user which of them changed."""
        plugins = {part.code.name: part.contents for part in (self.encoding, self.task)}
        return {"the harness": {"its results version": str(RESULTS_VERSION)}, **plugins}

    @cached_property
    def _parcels(self) -> list[Parcel]:
        return [self.encoding, self.task, *(part for _, part in sorted(self.transfers.items()))]

    @cached_property
    def _setting(self) -> str:
        choices = [(part.code.name, part.values) for part in self._parcels]
        return digest_json([choices, self.population, self.generations])

    def setting(self, seed: int) -> str:
        """The same for runs that differ only in their code or in their input files' content."""
        return digest_json([self._setting, seed])

    def key(self, seed: int) -> str:
        """The same for runs that give the same results."""
        digests = [part.digest for part in self._parcels]
        return digest_json([self._setting, seed, digests, RESULTS_VERSION])


@dataclass(frozen=True)
class Run:
    """A recipe and a seed, with the labels and settings that do not change its results."""

    recipe: Recipe
    seed: int
    experiment: str
    method: str
    point: str
    log_every: int | None
    time_limit: float | None

    @cached_property
    def key(self) -> str:
        return self.recipe.key(self.seed)

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.method, self.point, f"seed {self.seed}"]))
