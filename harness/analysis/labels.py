"""What a method's label and a point's label stand for, as columns."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd

from harness.suite.plan import Experiment, Method


def swept_table(experiment: Experiment) -> pd.DataFrame:
    """A row for each method and point, with `task.<key>` and `encoding.<key>` for what is swept.

    Where methods cross encodings with optimisers, `encoding` and `optimizer` name each one's cell.
    """
    grid = optimizer_grid(experiment)
    settings = {method.label: _flatten(method.params) for method in experiment.methods}
    keys = dict.fromkeys(key for method in experiment.methods for key in _flatten(method.swept))
    return pd.DataFrame(
        {"experiment": experiment.name, "method": label, "point": point.label}
        | dict(zip(("encoding", "optimizer"), grid.get(label, ()), strict=False))
        | {f"encoding.{key}": _cell(values.get(key)) for key in keys}
        | {f"task.{key}": _cell(value) for key, value in point.values.items()}
        for label, values in settings.items()
        for point in experiment.points
    )


def optimizer_grid(experiment: Experiment) -> dict[str, tuple[str, str]]:
    """Each method's encoding and optimiser, if two encodings have each met two optimisers."""
    cells: dict[tuple[str, str], list[Method]] = defaultdict(list)
    for method in experiment.methods:
        if optimizer := _flatten(method.params).get("optimizer"):
            cells[method.plugin, str(optimizer)].append(method)
    grid = {}
    for (encoding, optimizer), methods in cells.items():
        settings = [_flatten(method.params) | method.task for method in methods]
        for method, own in zip(methods, settings, strict=True):
            # Methods that would share a cell are told apart by what differs among them.
            apart = [
                f"{key}={value}"
                for key, value in own.items()
                if any(other.get(key) != value for other in settings)
            ]
            tuning = [each.partition(".")[2] for each in apart if each.startswith("optimizer.")]
            form = [each for each in apart if not each.startswith("optimizer.")]
            grid[method.label] = _named(encoding, form), _named(optimizer, tuning)
    rows = [encoding for encoding, _ in set(grid.values())]
    return grid if sum(rows.count(encoding) > 1 for encoding in set(rows)) > 1 else {}


def _flatten(params: dict[str, Any]) -> dict[str, Any]:
    """With the optimiser as a name, and its own parameters as `optimizer.<key>`."""
    chosen = params.get("optimizer")
    if not isinstance(chosen, dict) or "plugin" not in chosen:
        return params
    own = {f"optimizer.{key}": value for key, value in chosen.items() if key != "plugin"}
    return params | {"optimizer": chosen["plugin"]} | own


def _named(name: str, settings: list[str]) -> str:
    return f"{name}[{','.join(settings)}]" if settings else name


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
