"""Runs a CPPN's program on many connections at once: each step fills a whole row of values."""

from typing import Any

import numpy as np

import harness
from harness import Array, approx

from .activations import RowActivator, activate_built_in, clip, compile_activator
from .compiler import GROUP, Programs
from .genes import FIRST_ACTIVATION, FIRST_OWN_ACTIVATION, PRODUCT, RBF, WAVELET, Cppns
from .routines import unchecked_routine
from .scratch import Scratch

f32 = np.float32

_PRODUCT_LIMIT = f32(1e6)  # or else products of products would overflow


def make_rows(cppns: Cppns, width: int, scratch: Scratch) -> Array:
    """Room for the inputs' values, any program's steps, and a spare row."""
    genomes = cppns.genomes
    rows = int(genomes.nodes["id"][0] + genomes.spans["nodes"].max()) + 1
    return scratch.get("values", f32, rows, width)


def own_activator(cppns: Cppns) -> RowActivator | None:
    return compile_activator(cppns.kinds[FIRST_OWN_ACTIVATION:])


@unchecked_routine
def run_program(
    nodes: Array,
    programs: Programs,
    index: int,
    activate_own: RowActivator | None,
    values: Array,
    width: int,
) -> None:
    """Run one genome's program on the first `width` columns, whose inputs are in place."""
    row = nodes[0].id
    for step in programs.steps[programs.starts[index] : programs.starts[index + 1]]:
        node, terms, out = nodes[step.node], programs.terms[step.first_term :], values[row][:width]
        if node.kind >= FIRST_ACTIVATION:
            _weighted_sum(out, node.bias, terms, step.terms, values, False)
            _activate(out, node.kind, activate_own)
        elif node.kind == PRODUCT:
            _product(out, terms[: step.terms], values)
        elif node.kind == RBF:
            _radial_basis(out, node, terms[: step.terms], values)
        elif node.kind == WAVELET:
            _wavelet(out, node, terms, step.terms, values)
        else:
            raise ValueError("a special kind of node has no formula")
        row += 1


@harness.inline
def _activate(row: Array, kind: int, activate_own: RowActivator | None) -> None:
    if activate_own is not None:  # noqa: SIM102 (Numba drops a branch only on this test alone)
        if kind >= FIRST_OWN_ACTIVATION:
            activate_own(row, kind - FIRST_OWN_ACTIVATION)
            return
    activate_built_in(row, kind - FIRST_ACTIVATION)


@harness.inline
def _weighted_sum(
    out: Array, bias: Any, terms: Array, count: int, values: Array, across: bool
) -> None:
    """A pass over `out` adds a whole group of terms, which saves loading and storing it."""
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


@unchecked_routine
def _product(out: Array, terms: Array, values: Array) -> None:
    for i in range(len(out)):
        out[i] = 1
    for term in terms:
        x, weight = values[term.row], term.weight
        for i in range(len(out)):
            out[i] = clip(out[i] * weight * x[i], _PRODUCT_LIMIT)


@unchecked_routine
def _radial_basis(out: Array, node: Any, terms: Array, values: Array) -> None:
    for i in range(len(out)):
        out[i] = 0
    for term in terms:
        x, centre = values[term.row], term.weight
        for i in range(len(out)):
            out[i] += (x[i] - centre) * (x[i] - centre)
    decay = f32(-0.5) / (node.width * node.width)
    for i in range(len(out)):
        out[i] = approx.exp(decay * out[i])


@unchecked_routine
def _wavelet(out: Array, node: Any, terms: Array, count: int, values: Array) -> None:
    v = values[len(values) - 1][: len(out)]
    _weighted_sum(out, node.bias, terms, count, values, False)
    _weighted_sum(v, node.across, terms, count, values, True)
    decay = f32(-0.5) / (node.width * node.width)
    for i in range(len(out)):
        u = out[i]
        out[i] = approx.exp(decay * (u * u + v[i] * v[i])) * approx.sin_turns(-u)
