"""A CPPN as a graph, from inputs on the left to outputs on the right."""

from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

import harness

from .activations import name_of
from .genome_json import NODE_VALUES, count_inputs

_LINES: dict[str, dict[str, Any]] = {
    "positive": {"color": "#B2182B"},
    "negative": {"color": "#2166AC"},
    "disabled": {"color": "#999999", "linestyle": ":"},
}
_INPUT, _HIDDEN, _SPECIAL, _OUTPUT = "#EEEEEE", "#DCEBF7", "#D5F0E3", "#FCE9B8"
_LARGEST_INCHES = 40


def _lay_out(sources: dict[int, list[int]], outputs: range) -> dict[int, tuple[float, float]]:
    """A column for each depth, with each node near the height of those that feed it."""
    depths: dict[int, int] = {}
    for node in TopologicalSorter(sources).static_order():
        deepest = max((depths[source] for source in sources[node]), default=0)
        depths[node] = 0 if node < outputs.start else deepest + 1
    feeding = {source for each in sources.values() for source in each}
    last = max(depth + (node not in outputs) for node, depth in depths.items())
    columns = defaultdict(list)
    for node, depth in sorted(depths.items()):
        columns[last if node in outputs and node not in feeding else depth].append(node)
    tallest = max(len(column) for column in columns.values())
    places: dict[int, tuple[float, float]] = {}
    for depth, column in sorted(columns.items()):
        column.sort(key=lambda node: -fmean([places[each][1] for each in sources[node]] or [0]))
        # Staggered columns keep long links from running through the nodes between.
        shift = (0, 0.25, -0.25)[depth % 3] * tallest / len(column) if depth < last else 0
        for rank, node in enumerate(column):
            places[node] = (depth, tallest * (0.5 - (rank + 0.5) / len(column)) + shift)
    return places


def _captions(genome: harness.Genome, outputs: range) -> dict[int, tuple[str, str]]:
    """Each node's text and colour."""
    names = genome.get("feature_names") or [f"feature {n}" for n in range(genome["features"])]
    captions = {node: (name, _INPUT) for node, name in enumerate(names)}
    if genome["bias_input"]:
        captions[genome["features"]] = (f"constant {genome['bias_input']:g}", _INPUT)
    for node in genome["nodes"]:
        text, colour = name_of(node["kind"]), _SPECIAL if node["kind"] in NODE_VALUES else _HIDDEN
        if "width" in node:
            text += f"\nwidth {node['width']:.2f}"
        elif node.get("bias"):
            text += f"\nbias {node['bias']:+.2f}"
        if node["id"] in outputs:
            text, colour = f"{genome['outputs'][outputs.index(node['id'])]}:\n{text}", _OUTPUT
        captions[node["id"]] = (text, colour)
    return captions


def draw_cppn(genome: harness.Genome, path: Path) -> None:
    inputs = count_inputs(genome)
    outputs = range(inputs, inputs + len(genome["outputs"]))
    captions = _captions(genome, outputs)
    sources: dict[int, list[int]] = {node: [] for node in captions}
    for link in genome["links"]:
        sources[link["target"]].append(link["source"])
    places = _lay_out(sources, outputs)
    across, up = zip(*places.values(), strict=True)

    size = (max(1.25 * max(across) + 1.5, 6.0), max(0.8 * (max(up) - min(up)) + 2, 4.0))
    figure = Figure(figsize=(min(size[0], _LARGEST_INCHES), min(size[1], _LARGEST_INCHES)))
    axes = figure.add_axes((0, 0.08, 1, 0.84))
    axes.set(xlim=(-0.6, max(across) + 0.6), ylim=(min(up) - 0.6, max(up) + 0.6))
    axes.set_axis_off()
    for node, (text, colour) in captions.items():
        box = {"boxstyle": "round,pad=0.4", "facecolor": colour, "edgecolor": "#555555"}
        axes.text(*places[node], text, ha="center", va="center", size=9, bbox=box, parse_math=False)
    for link in genome["links"]:
        meaning = "positive" if link["weight"] >= 0 else "negative"
        style = _LINES[meaning] | {"linewidth": 0.4 + 0.6 * min(abs(link["weight"]), 5)}
        start, end = places[link["source"]], places[link["target"]]
        bend = 0.0 if end[0] - start[0] < 2 else 0.12 if start[1] + end[1] < 0 else -0.12
        curve = FancyArrowPatch(start, end, arrowstyle="-", connectionstyle=f"arc3,rad={bend}")
        curve.set(alpha=0.7, **(style if link["enabled"] else _LINES["disabled"]))
        axes.add_artist(curve)

    handles = [Line2D([], [], label=meaning, **style) for meaning, style in _LINES.items()]
    figure.legend(handles=handles, loc="lower center", ncols=len(handles), frameon=False)
    hidden = len(genome["nodes"]) - len(outputs)
    enabled = sum(link["enabled"] for link in genome["links"])
    figure.suptitle(f"CPPN, from left to right (hidden nodes: {hidden}, links: {enabled})")
    figure.savefig(path, dpi=100)
