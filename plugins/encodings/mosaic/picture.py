"""A genome's picture: a row for each patch, with its region along every axis."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import harness

from .patches import UNBOUNDED, from_json

_MOST_ROWS = 40
_POSITIVE, _NEGATIVE = "#D55E00", "#0072B2"


def draw_patches(genome: harness.Genome, path: Path) -> None:
    pool = from_json(genome)
    shown = 1 + np.argsort(-np.abs(pool.patches["amplitude"][1:]), kind="stable")[:_MOST_ROWS]
    patches, axes, rows = pool.patches[shown], pool.axes[shown], np.arange(len(shown))
    colours = [_POSITIVE if amplitude > 0 else _NEGATIVE for amplitude in patches["amplitude"]]
    size = 2.5 + 1.3 * axes.shape[1], 1.6 + 0.18 * len(rows)
    figure = Figure(figsize=size, layout="constrained")
    first, *panels = figure.subplots(1, 1 + axes.shape[1], sharey=True)
    first.barh(rows, patches["amplitude"], color=colours)
    first.set_yticks(rows, [f"block {block}" for block in patches["block"]], fontsize=8)
    first.set(xlabel="amplitude", ylim=(max(len(rows), 1) - 0.5, -0.5))
    names = genome.get("feature_names", [])
    for axis, (panel, along) in enumerate(zip(panels, axes.T, strict=True)):
        low, high = genome["low"][axis], genome["high"][axis]
        left = np.clip(along["centre"] - along["radius"], low, high)
        right = np.clip(along["centre"] + along["radius"], low, high)
        bars = panel.barh(rows, right - left, left=left, color=colours, edgecolor="white")
        for bar, record in zip(bars, along, strict=True):
            bar.set_alpha(1 if record["radius"] < UNBOUNDED else 0.25)
            bar.set_hatch("|||" if record["frequency"] else "")
        relative = axis - genome["absolute_axes"]
        numbered = f"coordinate {axis + 1}" if relative < 0 else f"difference {relative + 1}"
        panel.set_xlabel(names[axis] if axis < len(names) else numbered)
        if low < high:
            panel.set_xlim(low, high)
    figure.suptitle(
        f"The strongest {len(rows)} of {len(pool.patches) - 1} patches\n"
        "pale: unbounded, striped: a wave",
        fontsize=10,
    )
    figure.savefig(path, dpi=100)
