"""A genome as a table of colours: a column for each wavelet, a row for each of its values."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from harness import Genome

from .population import Population


def draw_genome(genome: Genome, path: Path) -> None:
    lengths = (len(each["a"]) - 1 for block in genome["blocks"] for each in block)
    n_features = max(lengths, default=len(genome.get("feature_names", ())))
    pool, members, counts = Population.load(genome, n_features)
    terms = [*genome.get("feature_names", range(1, n_features + 1)), "offset"]
    names = [f"{vector}: {term}" for vector in "ab" for term in terms] + ["alpha", "sigma"]
    limit = np.abs(pool.wavelets).max(initial=1e-6)
    # Fixed margins are quicker than a layout engine.
    labels, height = 0.3 + 0.085 * max(map(len, names)), 1.2 + 0.22 * len(names)
    figure = Figure(figsize=(width := labels + 7.8, height))
    bottom, top, right = 0.55 / height, 1 - 0.35 / height, 1 - 1.2 / width
    figure.subplots_adjust(labels / width, bottom, right, top, wspace=0.06)
    widths = counts[0] + counts.sum() / 8 + 1
    (row,) = figure.subplots(1, len(widths), sharey=True, squeeze=False, width_ratios=widths)
    for block, (axes, count) in enumerate(zip(row, counts[0], strict=True)):
        mesh = axes.pcolormesh(
            np.arange(count + 1) + 0.5,
            np.arange(len(names) + 1) - 0.5,
            pool.wavelets[members[0, block, :count]].T,
            cmap="RdBu_r",
            vmin=-limit,
            vmax=limit,
        )
        axes.set_title(f"Block {block + 1}", y=1)
        axes.set_xlabel("wavelet, oldest first")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        for last in (len(terms), 2 * len(terms)):
            axes.axhline(last - 0.5, color="black", linewidth=0.8)
    row[0].set_yticks(range(len(names)), names)
    row[0].invert_yaxis()
    bar = figure.add_axes((right + 0.15 / width, bottom, 0.15 / width, top - bottom))
    figure.colorbar(mesh, bar, label="value")
    figure.savefig(path, dpi=100)
