"""ES-HyperNEAT's development in plain Python, one query at a time and only where one is needed."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any

Point = tuple[float, float]
Pattern = Callable[[Point, Point], float]
Links = dict[tuple[Point, Point], float]

_ACTIVATIONS: dict[str, Callable[[float], float]] = {
    "sin": math.sin,
    "clip": lambda x: min(max(x, -1), 1),
    "linear": lambda x: x,
    "gauss": lambda x: math.exp(-x * x / 2) / math.sqrt(2 * math.pi),
    "sigmoid": lambda x: (1 + math.tanh(x / 2)) / 2,
    "abs": abs,
    "wide-clip": lambda x: min(max(x / 3, -1), 1),
    "bell": lambda x: math.exp(-x * x),
    "signed-sigmoid": lambda x: math.tanh(x / 2),
}


def read_pattern(genome: dict[str, Any], max_weight: float) -> Pattern:
    """The weight between two points, from an exported genome's first output."""
    features, nodes = genome["features"], {node["id"]: node for node in genome["nodes"]}
    output, terms = min(nodes), dict[int, list[tuple[int, float]]]()
    pending = [output]
    while pending:
        if (node := pending.pop()) in nodes and node not in terms:
            links = [each for each in genome["links"] if each["target"] == node and each["enabled"]]
            terms[node] = [(link["source"], genome["gain"] * link["weight"]) for link in links]
            pending += [link["source"] for link in links]
    graph = {node: [source for source, _ in each] for node, each in terms.items()}
    steps = [
        (node, _ACTIVATIONS[nodes[node]["kind"]], nodes[node].get("bias", 0), terms[node])
        for node in TopologicalSorter(graph).static_order()
        if node in nodes
    ]
    threshold, full = genome["expression_threshold"], genome["expression_full"]

    def pattern(source: Point, target: Point) -> float:
        (x1, y1), (x2, y2) = source, target
        values = {0: x1, 1: y1, 2: x2, 3: y2, 4: x2 - x1, 5: y2 - y1}
        values[features] = genome["bias_input"]
        for node, activate, total, incoming in steps:
            for source_id, weight in incoming:
                total += weight * values[source_id]
            values[node] = activate(total)
        strength = min(max((abs(values[output]) - threshold) / (full - threshold), 0), 1)
        return math.copysign(strength * max_weight, values[output])

    return pattern


@dataclass
class _Cell:
    x: float
    y: float
    width: float
    level: int
    weight: float = 0.0
    quarters: list["_Cell"] = field(default_factory=list)

    def leaves(self) -> list[float]:
        return [weight for each in self.quarters for weight in each.leaves()] or [self.weight]


def _variance(weights: Sequence[float]) -> float:
    mean = sum(weights) / len(weights)
    return sum((weight - mean) ** 2 for weight in weights) / len(weights)


def _divide(cell: _Cell, query: Callable[[Point], float], params: Any) -> None:
    steps = (-cell.width / 4, cell.width / 4)
    for x, y in [(cell.x + right, cell.y + up) for right in steps for up in steps]:
        cell.quarters.append(_Cell(x, y, cell.width / 2, cell.level + 1, query((x, y))))
    if cell.level < params.initial_depth or (
        cell.level < params.max_depth and _variance(cell.leaves()) > params.division_threshold
    ):
        for quarter in cell.quarters:
            _divide(quarter, query, params)


def _bands(parent: _Cell, query: Callable[[Point], float], params: Any) -> Iterator[_Cell]:
    for cell in parent.quarters:
        if cell.quarters and _variance(cell.leaves()) > params.variance_threshold:
            yield from _bands(cell, query, params)
        elif cell.weight:
            steps = (-cell.width, cell.width)
            across = min(abs(cell.weight - query((cell.x + step, cell.y))) for step in steps)
            upwards = min(abs(cell.weight - query((cell.x, cell.y + step))) for step in steps)
            if max(across, upwards) > params.band_threshold:
                yield cell


def _explore(pattern: Pattern, fixed: Point, outwards: bool, params: Any) -> Links:
    def query(point: Point) -> float:
        return pattern(fixed, point) if outwards else pattern(point, fixed)

    root, links = _Cell(0, 0, 2, 1), {}
    _divide(root, query, params)
    for cell in _bands(root, query, params):
        source, target = (fixed, (cell.x, cell.y)) if outwards else ((cell.x, cell.y), fixed)
        if source[1] < target[1]:
            links[source, target] = cell.weight
    return links


def develop(pattern: Pattern, inputs: list[Point], outputs: list[Point], params: Any) -> Links:
    links: Links = {}
    reached, frontier = set(inputs), set(inputs)
    for _ in range(1 + params.iteration_level):
        for node in frontier:
            links |= _explore(pattern, node, True, params)
        frontier = {target for _, target in links} - reached
        reached |= frontier
    for node in outputs:
        links |= _explore(pattern, node, False, params)
    useful = set(outputs)
    for source, target in sorted(links, key=lambda ends: -ends[0][1]):
        if target in useful:
            useful.add(source)
    return {ends: w for ends, w in links.items() if ends[0] in reached and ends[1] in useful}


def links_of(weights: Any, substrate: Any) -> Links:
    """The same table, from one of the harness's networks."""
    return {
        (tuple(block.sources[source].tolist()), tuple(block.targets[target].tolist())): float(
            matrix[source, target]
        )
        for block, matrix in zip(substrate.blocks, substrate.split(weights).values(), strict=True)
        if not block.bias
        for source, target in zip(*matrix.nonzero(), strict=True)
    }
