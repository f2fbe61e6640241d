"""A genome's picture: a panel for each table, with further axes laid side by side as tiles."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes as Panel
from matplotlib.figure import Figure

import harness
from harness import Array

from .axes import NONE, Axis
from .tables import axis_of

_MOST_PANELS, _COLUMNS, _MOST_TICKS = 24, 4, 9


def _name(axis: Axis) -> str:
    if axis.kind == "distance":
        return "distance"
    ends = [
        f"{end} {'node' if axis.kind == 'nodes' else 'xyz'[at] if at < 3 else f'axis {at + 1}'}"
        for end, at in (("target", axis.target), ("source", axis.source))
        if at != NONE
    ]
    note = {"period": f" (every {axis.n})", "smooth": " (smooth)", "window": " (window)"}
    return (" + " if axis.sign > 0 else " \N{MINUS SIGN} ").join(ends) + note.get(axis.kind, "")


def _label(side: Any, records: list[dict[str, Any]], shape: tuple[int, ...]) -> None:
    """Name a side's axes, the tiles' first, and mark the first one's values."""
    side.set_label_text(",\nthen ".join(_name(axis_of(record)) for record in records), fontsize=8)
    side.set_ticks([])
    if records:
        is_counted = records[0]["kind"] in ("nodes", "period")
        values = range(shape[0]) if is_counted else records[0]["knots"]
        shown = range(0, shape[0], math.ceil(shape[0] / (_MOST_TICKS if is_counted else 5)))
        width = math.prod(shape[1:])
        places = [(tile + 0.5) * width - 0.5 for tile in shown]
        side.set_ticks(places, [f"{round(values[tile], 2) + 0:g}" for tile in shown], fontsize=7)


def _draw_table(panel: Panel, table: dict[str, Any], entries: Array, limit: float) -> None:
    records = table["axes"]
    # Axes of the target alone run down, since they number the kernels; the others run across.
    order = sorted(range(len(records)), key=lambda i: records[i]["source"] != NONE)
    down, across = order[: len(order) // 2], order[len(order) // 2 :]
    rows, columns = (tuple(entries.shape[i] for i in side) for side in (down, across))
    matrix = entries.transpose(order).reshape(math.prod(rows), -1)
    image = panel.imshow(matrix, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    for draw_line, shape in ((panel.axhline, rows), (panel.axvline, columns)):
        for tile in range(1, shape[0] if len(shape) > 1 else 0):
            draw_line(tile * math.prod(shape[1:]) - 0.5, color="black", linewidth=0.6)
    _label(panel.yaxis, [records[i] for i in down], rows)
    _label(panel.xaxis, [records[i] for i in across], columns)
    panel.figure.colorbar(image, ax=panel).ax.tick_params(labelsize=7)


def draw_tables(genome: harness.Genome, path: Path) -> None:
    tables = genome["tables"]
    entries = [np.array(table["entries"]) for table in tables]
    peaks = np.array([np.abs(each).max() for each in entries])
    blocks = np.array([table["block"] for table in tables])
    strongest = np.argsort(-peaks, kind="stable")[:_MOST_PANELS]
    shown = sorted(strongest, key=lambda i: (blocks[i], i))
    columns, rows = min(len(shown), _COLUMNS), math.ceil(len(shown) / _COLUMNS)
    figure = Figure(figsize=(max(5, 3.4 * columns), 0.9 + 2.6 * rows), layout="constrained")
    for place, i in enumerate(shown, 1):
        panel = figure.add_subplot(rows, columns, place)
        name = genome["blocks"][blocks[i]]["name"]
        panel.set_title(f"block {name}", fontsize=9, parse_math=False)
        # A block's tables share one scale, so that those which add little look pale.
        _draw_table(panel, tables[i], entries[i], peaks[blocks == blocks[i]].max() or 1)
    left_out = f"; the strongest {len(shown)} are shown" if len(shown) < len(tables) else ""
    figure.suptitle(
        "A block's weights are the sum of its tables\n"
        f"genes: {sum(each.size for each in entries):,}; tables: {len(tables)}{left_out}",
        fontsize=10,
    )
    figure.savefig(path, dpi=100)
