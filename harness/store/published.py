"""A suite's published scores and curves, as one file: see docs/formats.md."""

import io
import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.recfunctions import repack_fields
from pydantic import BaseModel

from harness.api.arrays import Array
from harness.api.errors import BadInput
from harness.engine.probes import Probe
from harness.engine.records import Dependencies
from harness.registry.choice import Choice
from harness.registry.discovery import DISTRIBUTION
from harness.registry.inputs import digest_bytes
from harness.suite.runs import Recipe

from .artifacts import write_whole

FORMAT = 1


class Maker(BaseModel):
    processor: str
    versions: dict[str, str]

    def __str__(self) -> str:
        return f"version {self.versions.get(DISTRIBUTION)} on {self.processor}"


class Plugin(BaseModel):
    name: str
    values: dict[str, Any]
    given: list[str]
    """The parameters that were not left to their defaults."""
    inputs: list[str]
    """A digest of each input file."""
    optimizer: "Plugin | None"

    @classmethod
    def of(cls, choice: Choice) -> "Plugin":
        values, optimizer = dict(choice.values), choice.optimizer and cls.of(choice.optimizer)
        if optimizer:
            del values["optimizer"]
        inputs, given = [file.digest for file in choice.files], list(choice.given)
        return cls(name=choice.name, values=values, given=given, inputs=inputs, optimizer=optimizer)

    def is_like(self, other: "Plugin") -> bool:
        """An upgrade may add or remove a parameter. If nobody sets it, its effect is tried out."""
        shared = self.values.keys() & other.values.keys()
        return (
            (self.name, self.inputs) == (other.name, other.inputs)
            and shared >= {*self.given, *other.given}
            and all(self.values[name] == other.values[name] for name in shared)
            and (
                self.optimizer.is_like(other.optimizer)
                if self.optimizer and other.optimizer
                else self.optimizer is other.optimizer
            )
        )


class PublishedRun(BaseModel):
    seed: int
    maker: Maker
    totals: dict[str, Any]
    metrics: dict[str, float]

    @property
    def digest(self) -> str:
        return digest_bytes(self.model_dump_json().encode())

    def metrics_for(self, recipe: Recipe) -> dict[str, float]:
        """Less those of the transfers that it does not ask for."""
        asked = tuple(f"transfer/{label}/" for label in recipe.transfers)
        return {
            name: value
            for name, value in self.metrics.items()
            if name.startswith(asked) or not name.startswith("transfer/")
        }


class PublishedCell(BaseModel):
    """One recipe's runs."""

    encoding: Plugin
    task: int
    """Its place in the file's `tasks`."""
    transfers: dict[str, int]
    population: int
    generations: int
    scramble: bool
    code: Dependencies
    """A digest of each file of the encoding and the optimiser that are known to give these runs."""
    runs: list[PublishedRun]


class Contents(BaseModel):
    format: int
    tasks: list[Plugin]
    cells: list[PublishedCell]


class Offer(NamedTuple):
    """A published run that stands for one of a command's."""

    run: PublishedRun
    curves: Array
    dependencies: Dependencies
    """What the run would read here, so that it goes out of date as a run made here would."""


class Published:
    def __init__(self, contents: Contents, arrays: dict[str, Array]) -> None:
        self.contents, self._arrays = contents, arrays

    @classmethod
    def empty(cls) -> "Published":
        return cls(Contents(format=FORMAT, tasks=[], cells=[]), {})

    @classmethod
    def load(cls, path: Path | None) -> "Published":
        if path is None:
            return cls.empty()
        try:
            with np.load(path) as file:
                described = json.loads(file["contents"].tobytes())
                if (found := described["format"]) == FORMAT:
                    return cls(Contents.model_validate(described), dict(file))
        except Exception:
            raise BadInput(
                f"{path} is damaged, or was not written by `harness publish`; "
                'to do without it, give the suite published = ""'
            ) from None
        raise BadInput(f"{path} has format {found}, and this harness reads {FORMAT}; upgrade it")

    def save(self, path: Path) -> None:
        text = json.dumps(self.contents.model_dump(), separators=(",", ":")).encode()
        arrays: dict[str, Any] = self._arrays | {"contents": np.frombuffer(text, np.uint8)}
        np.savez_compressed(file := io.BytesIO(), **arrays)
        try:
            write_whole(path, file.getvalue())
        except OSError as error:
            raise BadInput(f"cannot write {path}: {error.strerror}") from None

    @cached_property
    def digests(self) -> set[str]:
        return {run.digest for cell in self.contents.cells for run in cell.runs}

    def find(self, recipe: Recipe) -> int | None:
        """The place of the cell that has the most of this recipe's runs."""
        tasks, cells = self.contents.tasks, self.contents.cells
        encoding = Plugin.of(recipe.encoding)
        settings = recipe.population, recipe.generations, recipe.scramble
        places = (
            place
            for place, cell in enumerate(cells)
            if cell.encoding.is_like(encoding)
            and (cell.population, cell.generations, cell.scramble) == settings
            and cell.transfers.keys() >= recipe.transfers.keys()
            and all(tasks[then].is_like(Plugin.of(now)) for then, now in self.tasks(place, recipe))
        )
        return max(places, key=lambda place: len(cells[place].runs), default=None)

    def tasks(self, cell: int, recipe: Recipe) -> Iterator[tuple[int, Choice]]:
        """The recipe's task and those that it transfers to, each with its place in the file."""
        own = self.contents.cells[cell]
        yield own.task, recipe.task
        yield from ((own.transfers[label], task) for label, task in recipe.transfers.items())

    def probe(self, task: int) -> Probe:
        prefix = f"task {task}/"
        own = {n.removeprefix(prefix): a for n, a in self._arrays.items() if n.startswith(prefix)}
        seeds, champions = own.pop("(seeds)").tolist(), own.pop("(champions)")
        return Probe(seeds, champions, own)

    def curves(self, cell: int, seed: int) -> Array:
        rows = self._arrays[f"cell {cell}"]
        names = [name for name in rows.dtype.names or () if name != "seed"]
        return np.asarray(repack_fields(rows[rows["seed"] == seed][names]))

    def add_task(self, task: Choice, probe: Probe) -> int:
        place = len(self.contents.tasks)
        self.contents.tasks.append(Plugin.of(task))
        own = {"(seeds)": np.array(probe.seeds), "(champions)": probe.champions, **probe.readings}
        self._arrays |= {f"task {place}/{name}": array for name, array in own.items()}
        return place

    def add_cell(self, cell: PublishedCell, rows: Array) -> None:
        """`rows` are its runs' curves, one after another, with the field `seed`."""
        self._arrays[f"cell {len(self.contents.cells)}"] = rows
        self.contents.cells.append(cell)
