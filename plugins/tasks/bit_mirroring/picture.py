"""One image and its answer, each output's errors, and what four of the outputs listen to."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from harness import Array

_BAR = (1.05, 0, 0.05, 1)


def draw_mirroring(
    matrix: Array, partners: Array, images: Array, answers: Array, path: Path
) -> None:
    size = math.isqrt(len(partners))
    wanted = images[:, partners]
    wrong = answers != wanted
    figure = Figure(figsize=(10.5, 5.8))
    # Fixed margins are quicker than a layout engine.
    figure.subplots_adjust(0.02, 0.08, 0.9, 0.87, wspace=0.1, hspace=0.2)
    figure.suptitle(f"{wrong.mean():.1%} of the bits are wrong, in {len(images):,} images")
    top, bottom = figure.subplots(2, 4, subplot_kw={"xticks": [], "yticks": []})

    sheets = {"An image (dark is 1)": images, "The right answer": wanted}
    sheets["The network's (× is wrong)"] = answers
    for axes, (title, bits) in zip(top, sheets.items(), strict=False):
        axes.imshow(bits[0].reshape(size, size), cmap="Greys", vmin=0, vmax=1.3)
        axes.set_title(title, y=1)
    rows, columns = np.divmod(np.flatnonzero(wrong[0]), size)
    top[2].scatter(columns, rows, (70 / size) ** 2, "tab:red", marker="x")
    errors = top[3].imshow(wrong.mean(axis=0).reshape(size, size), cmap="Reds", vmin=0, vmax=1)
    top[3].set_title("Each output's error", y=1)
    figure.colorbar(errors, top[3].inset_axes(_BAR), label="share of images (0.5 is chance)")

    limit = np.abs(matrix).max() or 1
    for axes, step in zip(bottom, np.linspace(0, size - 1, 4).round().astype(int), strict=True):
        output = step * (size + 1)
        heard = axes.imshow(
            matrix[:, output].reshape(size, size), cmap="RdBu_r", vmin=-limit, vmax=limit
        )
        row, column = divmod(partners[output], size)
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, ec="lime", lw=2))
        axes.set_title(f"Weights to output ({step}, {step})", y=1)
    figure.colorbar(heard, bottom[3].inset_axes(_BAR), label="weight")
    figure.supxlabel("The green box is the input that the output must repeat.", size="medium")
    figure.savefig(path, dpi=100)
