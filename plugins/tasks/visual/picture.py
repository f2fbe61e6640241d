"""A network at work on a few images."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from harness import Array

from .answers import answer
from .scene import Scene

_TRIALS = 5


def draw_trials(weights: Array, scene: Scene, path: Path) -> None:
    trials = scene.sample(1, _TRIALS, np.random.default_rng(0))
    answers, distances = answer(weights[None], scene, trials)
    field = (scene.size, scene.size)
    figure = Figure(figsize=(2 * _TRIALS, 4.7))
    # Fixed margins are quicker than a layout engine.
    figure.subplots_adjust(0.03, 0.09, 0.99, 0.93, wspace=0.05, hspace=0.05)
    panels = figure.subplots(2, _TRIALS, subplot_kw={"xticks": [], "yticks": []})
    for trial, (above, below) in enumerate(panels.T):
        target = trials.targets[0, trial]
        image = np.zeros(scene.size**2)
        image[target + scene.lit_cells(scene.target)] = 1
        image[trials.distractors[0, trial] + scene.lit_cells(scene.distractor)] = 0.4
        activations = weights.reshape(len(image), -1)[image > 0].sum(axis=0)
        above.imshow(image.reshape(field), cmap="Greys", vmin=0, vmax=1.3)
        above.set_title(f"distance {distances[0, trial]:.2f}", y=1)
        below.imshow(activations.reshape(field), cmap="viridis")
        middle, pointed = scene.locate(target) + scene.middle, scene.locate(answers[0, trial])
        for axes in (above, below):
            axes.plot(*middle[::-1], "o", color="white", mec="black", ms=10, label="right answer")
            axes.plot(*pointed[::-1], "X", color="#D55E00", mec="white", ms=8, label="answer")
    panels[0, 0].set_ylabel("input (target darker)")
    panels[1, 0].set_ylabel("activation (yellow is high)")
    figure.legend(handles=list(panels[0, 0].lines), loc="lower center", ncols=2)
    figure.savefig(path, dpi=100)
