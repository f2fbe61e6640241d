"""A test sequence of each class with its answer, the features' weights, and the confusions."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure, SubFigure

import harness
from harness import Array

from .data import CLASSES, POSITIONS, Samples

_MOST_FEATURES, _COLUMNS = 8, 4


def _draw_examples(panel: SubFigure, shown: Samples, answers: Array) -> None:
    panel.suptitle("The first test sequence of each digit", size="medium")
    row = panel.subplots(1, CLASSES, sharey=True, subplot_kw={"xticks": [], "yticks": []})
    for digit, axes in enumerate(row):
        first = np.flatnonzero(shown.labels == digit)[0]
        colour = "black" if answers[first] == digit else "tab:red"
        axes.plot(shown.sequences[first], color=colour, linewidth=1)
        axes.set_xlabel(f"{digit}, read as {answers[first]}", color=colour)


def _draw_features(panel: SubFigure, matrix: Array) -> None:
    features = matrix.reshape(POSITIONS, POSITIONS, -1).T[:_MOST_FEATURES]
    panel.suptitle("Weights to the features; a convolution has diagonal stripes", size="medium")
    limit = np.abs(features).max() or 1
    table = panel.subplots(2, _COLUMNS, subplot_kw={"xticks": [], "yticks": []})
    for number, (axes, weights) in enumerate(zip(table.flat, features, strict=False), 1):
        image = axes.imshow(weights, cmap="RdBu_r", vmin=-limit, vmax=limit)
        axes.set_title(f"feature {number}", size="medium")
    for axes in table.flat[len(features) :]:
        axes.set_axis_off()
    panel.supxlabel("position of the input", size="medium")
    panel.supylabel("position of the feature's node", size="medium")
    panel.colorbar(image, ax=table, label="weight")


def _draw_confusions(panel: SubFigure, labels: Array, answers: Array) -> None:
    counts = np.zeros((CLASSES, CLASSES))
    np.add.at(counts, (labels, answers), 1)
    panel.suptitle("All test sequences; right answers are on the diagonal", size="medium")
    axes = panel.subplots()
    image = axes.imshow(counts / counts.sum(axis=1, keepdims=True), cmap="Greys", vmin=0, vmax=1)
    axes.set(xlabel="read as", ylabel="digit", xticks=range(CLASSES), yticks=range(CLASSES))
    panel.colorbar(image, ax=axes, label="share of that digit")


def draw_digits(network: harness.Network, weights: Array, shown: Samples, path: Path) -> None:
    answers = network.forward(weights[None], shown.sequences)[0].argmax(axis=1)
    figure = Figure(figsize=(11.5, 6.2), layout="constrained")
    figure.suptitle(f"Accuracy {(answers == shown.labels).mean():.1%}")
    cells = figure.add_gridspec(2, 2, height_ratios=(1, 2.4), width_ratios=(3, 2))
    top, left, right = map(figure.add_subfigure, (cells[0, :], cells[1, 0], cells[1, 1]))
    _draw_examples(top, shown, answers)
    _draw_features(left, network.substrate.split(weights)["features"])
    _draw_confusions(right, shown.labels, answers)
    figure.savefig(path, dpi=100)
