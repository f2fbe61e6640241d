"""A run's best network, and its export as files that need no store: see docs/formats.md."""

import io
import json
import math
import os
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from harness.api.arrays import Array
from harness.api.encoding import Genome
from harness.api.errors import BadInput
from harness.api.task import Task

FORMAT = 1
_RECORD, _WEIGHTS, _COORDINATES = "champion.json", "weights.npy", "coordinates.npz"
_ENDS = ("sources", "targets")
_NOT_IN_RECORD = ("weights", "coordinates", "folder", "metrics")


@dataclass(frozen=True)
class Champion:
    """A run's final network, with the keys of its export: see docs/formats.md."""

    # While a run evolves, only the first three are known.
    weights: Array
    genome: Genome | None
    metrics: dict[str, float] = field(default_factory=dict)
    score: float = math.nan
    blocks: dict[str, list[int]] = field(default_factory=dict)
    seed: int = 0
    encoding: str = ""
    encoding_params: dict[str, Any] = field(default_factory=dict)
    task: str = ""
    task_params: dict[str, Any] = field(default_factory=dict)
    scramble: bool = False
    coordinates: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    """For each block, its sources' and its targets'."""
    network: dict[str, Any] | None = None
    """The description of the task's layered network, if it has one."""
    stored_inputs: dict[str, str] = field(default_factory=dict)
    """For each large input file, the id of the MLflow run that holds the store's one copy."""
    folder: Path = Path()
    """Input files in the parameters are relative to this."""

    @property
    def matrices(self) -> dict[str, Array]:
        """The weights as a `(sources, targets)` matrix for each block."""
        ends = list(accumulate(rows * columns for rows, columns in self.blocks.values()))
        parts = zip(self.blocks.items(), np.split(self.weights, ends[:-1]), strict=True)
        return {name: part.reshape(shape) for (name, shape), part in parts}

    def files(self) -> dict[str, bytes]:
        """The export, by file name."""
        record = {k: v for k, v in vars(self).items() if k not in _NOT_IN_RECORD}
        text = json.dumps({"format": FORMAT, **record}, separators=(",", ":"))
        np.save(weights := io.BytesIO(), self.weights)
        files = {_RECORD: text.encode(), _WEIGHTS: weights.getvalue()}
        nodes: dict[str, Any] = {
            f"{block}/{end}": part
            for block, both in self.coordinates.items()
            for end, part in zip(_ENDS, both, strict=True)
        }
        if nodes:
            np.savez_compressed(coordinates := io.BytesIO(), **nodes)
            files[_COORDINATES] = coordinates.getvalue()
        return files

    def save(self, folder: Path) -> None:
        """Write the export into a folder."""
        folder.mkdir(exist_ok=True)
        for name, content in self.files().items():
            (folder / name).unlink(missing_ok=True)  # it may be a link to another run's
            (folder / name).write_bytes(content)


def with_layout(champion: Champion, task: Task) -> Champion:
    from harness.numerics.network import Network  # reading a champion has no need of Numba

    network = getattr(task, "network", None)
    return replace(
        champion,
        coordinates={block.name: (block.sources, block.targets) for block in task.substrate.blocks},
        network=network.describe() if isinstance(network, Network) else None,
    )


def load_champion(folder: str | os.PathLike[str]) -> Champion:
    """Read what `harness show` exported, or a run's `champion` artifact."""
    folder = Path(folder).absolute()
    try:
        record = json.loads((file := folder / _RECORD).read_bytes())
        if (found := record.pop("format")) == FORMAT:
            weights, coordinates = np.load(file := folder / _WEIGHTS), {}
            if (file := folder / _COORDINATES).exists():
                with np.load(file) as nodes:
                    coordinates = {
                        block: (nodes[f"{block}/sources"], nodes[f"{block}/targets"])
                        for block in record["blocks"]
                    }
            return Champion(weights, **record, coordinates=coordinates, folder=folder)
    except (
        OSError,
        ValueError,
        TypeError,
        KeyError,
        EOFError,
        AttributeError,
        BadZipFile,
    ) as error:
        raise BadInput(f"{folder} holds no readable champion: {file.name}: {error}") from None
    raise BadInput(f"{folder} has format {found}, and this harness reads {FORMAT}; upgrade it")
