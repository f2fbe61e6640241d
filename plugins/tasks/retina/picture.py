"""The network's strongest links, and how well each module knows each pattern."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.ticker import MaxNLocator

from harness import Array

from . import network, patches

if TYPE_CHECKING:
    from .task import Retina

_MOST_LINKS = 400
_WITHIN, _BETWEEN = "tab:blue", "tab:orange"


def _places(task: "Retina") -> dict[str, Array]:
    """Where each layer's nodes are drawn: as they lie, or else one layer above another."""
    layers = {name: layer.nodes for name, layer in task.network.layers.items()}
    if task.substrate.lattice:
        return layers
    return {name: nodes * [1, 0.12] + [0, n] for n, (name, nodes) in enumerate(layers.items())}


def _draw_links(axes: Axes, task: "Retina", weights: Array) -> None:
    substrate, places = task.substrate, _places(task)
    joins, stays = network.links(substrate, task.modules)
    strengths = np.abs(weights) * joins / (np.abs(weights * joins).max() or 1)
    shown = np.zeros(substrate.size, bool)
    shown[strengths.argsort(kind="stable")[-_MOST_LINKS:]] = True
    shown &= strengths > 0
    for block, span, ends in zip(substrate.blocks, substrate.slices, substrate.ends, strict=True):
        if len(chosen := np.flatnonzero(shown[span])):
            sources, targets = np.unravel_index(chosen, block.shape)
            lines = np.stack([places[ends[0]][sources], places[ends[1]][targets]], axis=1)
            colours = np.where(stays[span][chosen], _WITHIN, _BETWEEN)
            widths = 2 * strengths[span][chosen]
            axes.add_collection(LineCollection(list(lines), colors=colours, lw=widths, alpha=0.6))
    for nodes in places.values():
        axes.scatter(nodes[:, 0], nodes[:, 1], s=min(25, 200 / task.modules), c="black", zorder=3)
    axes.set_yticks([nodes[:, 1].mean() for nodes in places.values()], list(places))
    cut = f"The {_MOST_LINKS} strongest links" if (strengths > 0).sum() > _MOST_LINKS else "Links"
    axes.set(title=f"{cut} (thicker is stronger)", xticks=[])
    keys = {"within a module": _WITHIN, "between modules": _BETWEEN}
    handles = [Line2D([], [], color=colour, label=label) for label, colour in keys.items()]
    axes.legend(
        handles=handles, ncols=2, loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False
    )


def _draw_answers(axes: Axes, task: "Retina", weights: Array) -> None:
    cases = task.test_cases
    right = (task.network.forward(weights[None], cases.pixels)[0] >= 0) == cases.is_object
    patterns = patches.pixels(np.arange(patches.VALUES)[:, None])
    by_module = cases.pixels.reshape(len(right), task.modules, 1, patches.PIXELS)
    is_pattern = (by_module == patterns).all(axis=3)
    shares = (is_pattern & right[..., None]).sum(axis=0) / is_pattern.sum(axis=0)
    extent = (-0.5, patches.VALUES - 0.5, task.modules + 0.5, 0.5)
    image = axes.imshow(shares, cmap="PiYG", vmin=0, vmax=1, aspect="auto", extent=extent)
    axes.figure.colorbar(image, ax=axes, label="share of right answers")
    modules, values = np.nonzero(task.objects[np.arange(task.modules) % 2])
    axes.scatter(values, modules + 1, min(25, 400 / task.modules), "white", edgecolors="black")
    for value, pattern in enumerate(patterns):
        icon = OffsetImage(pattern.reshape(2, 2), zoom=6, cmap="Greys", clim=(-1, 1))
        axes.add_artist(
            AnnotationBbox(
                icon, (value, 0), (0, -12), ("data", "axes fraction"), "offset points", pad=0
            )
        )
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title="Answers (a dot marks an object)", ylabel="module", xticks=[])
    axes.set_xlabel("the pattern on the module's own patch", labelpad=24)


def draw_retina(task: "Retina", weights: Array, path: Path) -> None:
    metrics = task.test(weights[None], np.random.default_rng(0))
    figure = Figure(figsize=(11.5, 4.8))
    # Fixed margins are quicker than a layout engine.
    figure.subplots_adjust(0.08, 0.13, 0.98, 0.86, wspace=0.12)
    figure.suptitle(
        f"Accuracy {metrics['accuracy'][0]:.1%}; "
        f"{metrics['within_module'][0]:.0%} of the weight stays within a module"
    )
    left, right = figure.subplots(1, 2)
    _draw_links(left, task, weights)
    _draw_answers(right, task, weights)
    figure.savefig(path, dpi=100)
