"""A run, and the key under which it is stored."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harness.registry.choice import Choice


def digest_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Recipe:
    """All that a suite decides of a run's results, except for its seed."""

    encoding: Choice
    task: Choice
    population: int
    generations: int
    transfers: dict[str, Choice]
    """Other instances of the task, on which the final genome is tested too."""
    scramble: bool = False

    @property
    def budget(self) -> int:
        return self.population * self.generations

    @property
    def plugins(self) -> list[Choice]:
        return [each for each in (self.encoding, self.encoding.optimizer, self.task) if each]

    @property
    def choices(self) -> list[Choice]:
        return [*self.plugins, *(choice for _, choice in sorted(self.transfers.items()))]

    @cached_property
    def _digests(self) -> tuple[str, str]:
        choices = [(each.name, each.values) for each in self.choices]
        shared = [choices, self.population, self.generations, *["scramble"] * self.scramble]
        files = [file for each in self.choices for file in each.files]
        exact = [each.params_digest for each in self.choices], [file.digest for file in files]
        return (
            digest_json([*shared, *(file.origin.name for file in files)]),
            digest_json([shared, exact, sorted(self.transfers)]),
        )

    def setting(self, seed: int) -> str:
        """The same for runs that differ only in their input files' content."""
        return digest_json([self._digests[0], seed])

    def key(self, seed: int) -> str:
        """The same for runs that give the same results, as long as what they read is the same."""
        return digest_json([self._digests[1], seed])


@dataclass(frozen=True)
class Run:
    """A recipe and a seed, with the labels and settings that do not change its results."""

    recipe: Recipe
    seed: int
    experiment: str
    method: str
    point: str
    log_every: int | None = None
    time_limit: float | None = None

    @cached_property
    def key(self) -> str:
        return self.recipe.key(self.seed)

    def allows(self, seconds: float) -> bool:
        return self.time_limit is None or seconds <= self.time_limit

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.method, self.point, f"seed {self.seed}"]))
