"""Runs every CPPN of a population on every connection of a substrate."""

from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array, approx, express

from . import genes
from .genes import Genomes, Scratch, clip, routine
from .planning import GROUP, Programs, plan

f32 = np.float32

# Connections are taken in chunks whose values stay in the first-level cache, and a short chunk is
# padded to whole vectors.
_CHUNK, _LANES = 512, 16
_NORMAL_PEAK = f32(1 / np.sqrt(2 * np.pi))
_PRODUCT_LIMIT = f32(1e6)  # or else products of products would overflow


class Readout(NamedTuple):
    """What it takes, besides the genes, to turn a CPPN into weights."""

    gain: float
    bias_input: float
    expression_threshold: float
    expression_full: float


@harness.inline
def _weighted_sum(
    out: Array, bias: Any, terms: Array, count: int, values: Array, across: bool
) -> None:
    for first in range(0, max(count, 1), GROUP):
        t0, t1, t2, t3 = terms[first], terms[first + 1], terms[first + 2], terms[first + 3]
        x0, x1, x2, x3 = values[t0.row], values[t1.row], values[t2.row], values[t3.row]
        if across:
            w0, w1, w2, w3 = t0.across, t1.across, t2.across, t3.across
        else:
            w0, w1, w2, w3 = t0.weight, t1.weight, t2.weight, t3.weight
        for i in range(len(out)):
            so_far = out[i] if first else bias
            out[i] = so_far + w0 * x0[i] + w1 * x1[i] + w2 * x2[i] + w3 * x3[i]


@harness.inline
def _activate(x: Array, kind: int) -> None:
    if kind == genes.SIN:
        for i in range(len(x)):
            x[i] = approx.sin(x[i])
    elif kind == genes.CLIP:
        for i in range(len(x)):
            x[i] = clip(x[i], f32(1))
    elif kind == genes.GAUSS:
        for i in range(len(x)):
            x[i] = _NORMAL_PEAK * approx.exp(f32(-0.5) * x[i] * x[i])
    elif kind == genes.SIGMOID:
        for i in range(len(x)):
            # The bound keeps the result clear of the denormals, which are slow.
            x[i] = f32(1) / (f32(1) + approx.exp(min(-x[i], f32(40))))
    elif kind == genes.ABS:
        for i in range(len(x)):
            x[i] = abs(x[i])
    elif kind == genes.WIDE_CLIP:
        for i in range(len(x)):
            x[i] = clip(x[i] * f32(1 / 3), f32(1))
    elif kind == genes.BELL:
        for i in range(len(x)):
            x[i] = approx.exp(-x[i] * x[i])
    elif kind == genes.SIGNED_SIGMOID:
        for i in range(len(x)):
            x[i] = approx.tanh(f32(0.5) * x[i])


@routine
def _special_node(out: Array, node: Any, terms: Array, count: int, values: Array) -> None:
    if node.kind == genes.PRODUCT:
        for i in range(len(out)):
            out[i] = 1
        for term in terms[:count]:
            x, weight = values[term.row], term.weight
            for i in range(len(out)):
                out[i] = clip(out[i] * weight * x[i], _PRODUCT_LIMIT)
        return
    decay = f32(-0.5) / (node.width * node.width)
    if node.kind == genes.RBF:
        for i in range(len(out)):
            out[i] = 0
        for term in terms[:count]:
            x, centre = values[term.row], term.weight
            for i in range(len(out)):
                out[i] += (x[i] - centre) * (x[i] - centre)
        for i in range(len(out)):
            out[i] = approx.exp(decay * out[i])
    else:
        v = values[len(values) - 1][: len(out)]
        _weighted_sum(out, node.bias, terms, count, values, False)
        _weighted_sum(v, node.across, terms, count, values, True)
        for i in range(len(out)):
            u = out[i]
            out[i] = approx.exp(decay * (u * u + v[i] * v[i])) * approx.sin_turns(-u)


@routine
def _run(nodes: Array, programs: Programs, index: int, values: Array, width: int) -> int:
    """Run one genome's program on the first `width` columns. Returns the output's row."""
    row: int = nodes[0].id - 1
    for step in programs.steps[programs.starts[index] : programs.starts[index + 1]]:
        row += 1
        node, terms, out = nodes[step.node], programs.terms[step.first_term :], values[row][:width]
        if node.kind < genes.PRODUCT:
            _weighted_sum(out, node.bias, terms, step.terms, values, False)
            _activate(out, node.kind)
        else:
            _special_node(out, node, terms, step.terms, values)
    return row


@harness.kernel(_nrt=False)
def _develop_block(
    nodes: Array,
    programs: Programs,
    columns: Array,
    bounds: tuple[int, int],
    readout: Readout,
    max_weight: float,
    values: Array,
    weights: Array,
) -> None:
    """Fill `weights`, `(genomes, size)`, between the bounds, from `columns`, `(features, size)`.

    `values` is working space, `(rows, _CHUNK)`: the inputs, a row for each step, and a spare one.
    """
    threshold, full = f32(readout.expression_threshold), f32(readout.expression_full)
    for start in range(bounds[0], bounds[1], _CHUNK):
        count = min(_CHUNK, bounds[1] - start)
        width = -(-count // _LANES) * _LANES
        for row in range(nodes[0].id):
            for i in range(width):
                values[row, i] = readout.bias_input
        for row in range(len(columns)):
            feature = columns[row][start:]
            for i in range(count):
                values[row, i] = feature[i]
        for index in range(len(weights)):
            raw, out = values[_run(nodes, programs, index, values, width)], weights[index][start:]
            for i in range(count):
                out[i] = express(raw[i], threshold, full, f32(max_weight))


def develop(
    genomes: Genomes, next_id: int, readout: Readout, substrate: harness.Substrate, scratch: Scratch
) -> Array:
    """The networks, `(genomes, substrate.size)`, in memory that the next call uses again."""
    count = len(genomes.spans)
    weights = scratch.get("weights", count * substrate.size, f32).reshape(count, substrate.size)
    rows = int(genomes.nodes["id"][0] + genomes.spans["nodes"].max()) + 1
    values = scratch.get("values", rows * _CHUNK, f32).reshape(rows, _CHUNK)
    for output, span in enumerate(substrate.slices):
        _develop_block(
            genomes.nodes,
            plan(genomes, output, readout.gain, next_id, scratch),
            substrate.columns,
            (span.start, span.stop),
            readout,
            substrate.max_weight,
            values,
            weights,
        )
    return weights
