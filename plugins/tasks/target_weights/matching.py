"""How near a network is to a target matrix."""

from functools import cached_property
from pathlib import Path

import numpy as np

import harness
from harness import Array

MAX_WEIGHT = 3.0
# Differences are formed for about this many weights at a time, so that they stay in the cache.
_CHUNK = 2**15
# A least-squares error below this share of the target's sum of squares is only rounding.
_ROUNDING = 1e-20


def _linear_fit(nodes: Array, values: Array) -> Array:
    """The part of `values`, which sum to zero, that is linear in the nodes' coordinates."""
    centred = nodes - nodes.mean(axis=0)
    fit: Array = centred @ np.linalg.lstsq(centred, values)[0]
    return fit


class Matching(harness.Task):
    """Scores the sum of squared differences from a `(sources, targets)` matrix."""

    score = harness.Score("error", minimize=True)
    deterministic = True
    memoize = False
    target: Array

    def aim_at(self, matrix: Array, sources: Array, targets: Array) -> None:
        # Networks are clipped to the substrate's range, which must not put the target out of reach.
        max_weight = max(MAX_WEIGHT, float(np.abs(matrix).max()))
        self.block = harness.Block(
            "main", sources, targets, source_layer="sources", target_layer="targets"
        )
        self.substrate = harness.Substrate([self.block], max_weight=max_weight)
        self.target = matrix.ravel()
        self.target.flags.writeable = False

    @cached_property
    def least_squares_error(self) -> float:
        """The error of the best linear fit, or 0 if that is exact."""
        # Every source meets every target, so rows and columns can be fitted apart.
        residual = self.target.reshape(self.block.shape) - self.target.mean()
        residual -= _linear_fit(self.block.sources, residual.mean(axis=1))[:, None]
        residual -= _linear_fit(self.block.targets, residual.mean(axis=0))
        error = float(np.square(residual).sum())
        return error if error > _ROUNDING * np.square(self.target).sum() else 0.0

    def evaluate(self, weights: Array, rng: np.random.Generator) -> harness.Metrics:
        error = np.empty(len(weights))
        rows = max(1, _CHUNK // self.target.size)
        for first in range(0, len(weights), rows):
            difference = np.array(weights[first : first + rows], np.float64, order="C")
            difference -= self.target
            difference *= difference
            error[first : first + rows] = difference.sum(axis=1)
        metrics = {"fitness": 1 / (1 + error), "error": error}
        if self.least_squares_error:
            metrics["relative_error"] = error / self.least_squares_error
        return metrics

    def draw(self, weights: Array, folder: Path) -> None:
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

        difference = weights - self.target
        panels = {
            "Target": self.target,
            "Result": weights,
            f"Difference (error {np.square(difference).sum():.4g})": difference,
        }
        limit = self.substrate.max_weight
        # Fixed margins are quicker than a layout engine.
        figure = Figure(figsize=(10, 3.3))
        margins = {"left": 0.07, "right": 0.88, "bottom": 0.15, "top": 0.9, "wspace": 0.06}
        row = figure.subplots(1, len(panels), sharey=True, gridspec_kw=margins)
        for axes, (title, values) in zip(row, panels.items(), strict=True):
            matrix = values.reshape(self.block.shape)
            image = axes.imshow(matrix, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
            axes.set_title(title, y=1)
            axes.set_xlabel("target node")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        row[0].set_ylabel("source node")
        figure.colorbar(image, figure.add_axes((0.895, 0.15, 0.015, 0.75)), label="weight")
        figure.savefig(folder / "target.png", dpi=100)
