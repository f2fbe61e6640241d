"""A run's answer as a folder of files that needs no store: see docs/formats.md."""

import json
import os
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from harness.api.arrays import Array
from harness.api.encoding import Genome
from harness.api.errors import BadInput
from harness.engine.records import Answer
from harness.suite.runs import Run

FORMAT = 1
_RECORD, _WEIGHTS = "champion.json", "weights.npy"


@dataclass(frozen=True)
class Champion:
    folder: Path
    """Input files in the parameters are relative to this."""
    weights: Array
    blocks: dict[str, list[int]]
    genome: Genome | None
    score: float
    seed: int
    encoding: str
    encoding_params: dict[str, Any]
    task: str
    task_params: dict[str, Any]

    @property
    def matrices(self) -> dict[str, Array]:
        """The weights as a `(sources, targets)` matrix for each block."""
        ends = list(accumulate(rows * columns for rows, columns in self.blocks.values()))
        parts = zip(self.blocks.items(), np.split(self.weights, ends[:-1]), strict=True)
        return {name: part.reshape(shape) for (name, shape), part in parts}


def save_champion(folder: Path, run: Run, answer: Answer) -> None:
    folder.mkdir(exist_ok=True)
    encoding, task = run.recipe.encoding, run.recipe.task
    record = {
        "format": FORMAT,
        "score": answer.score,
        "seed": run.seed,
        "encoding": encoding.code.name,
        "encoding_params": encoding.values,
        "task": task.code.name,
        "task_params": task.values,
        "blocks": answer.blocks,
        "genome": json.loads(answer.genome),
    }
    (folder / _RECORD).write_text(json.dumps(record))
    np.save(folder / _WEIGHTS, answer.weights)
    for file in (*encoding.inputs, *task.inputs):
        file.copy_to(folder)


def load_champion(folder: str | os.PathLike[str]) -> Champion:
    """Read what `harness show` exported, or a run's `champion` artifact."""
    folder = Path(folder).absolute()
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        if (found := record.pop("format")) == FORMAT:
            return Champion(folder, np.load(folder / _WEIGHTS), **record)
    except (OSError, ValueError, TypeError, KeyError, EOFError) as error:
        raise BadInput(f"{folder} holds no readable champion: {error}") from None
    raise BadInput(f"{folder} has format {found}, and this harness reads {FORMAT}; upgrade it")
