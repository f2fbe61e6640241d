"""One episode as curves. It needs none of the environment's own renderers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .episodes import Step

# Beyond this, colours repeat.
_LEGEND_ENTRIES = 10


def draw_episode(name: str, steps: Sequence[Step], path: Path) -> None:
    observations, actions, rewards = (
        np.reshape(series, (len(steps), -1)) for series in zip(*steps, strict=True)
    )
    panels = {"observation": observations, "action": actions, "return": rewards.cumsum(axis=0)}
    figure = Figure(figsize=(7, 5), layout="constrained")
    figure.suptitle(f"{name}: return {rewards.sum():.4g}", parse_math=False)
    all_axes = figure.subplots(len(panels), sharex=True, height_ratios=(2, 1, 1))
    for axes, (label, values) in zip(all_axes, panels.items(), strict=True):
        lines = axes.plot(values, linewidth=1, drawstyle="steps-post")
        axes.set_ylabel(label)
        if values.dtype.kind in "iu":
            axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        if 1 < len(lines) <= _LEGEND_ENTRIES:
            axes.legend(lines, range(len(lines)), loc="upper left", bbox_to_anchor=(1, 1))
    all_axes[-1].set_xlabel("step")
    figure.savefig(path, dpi=100)
