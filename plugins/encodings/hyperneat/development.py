"""Asks every CPPN of a population for the weight of every connection of a block."""

import numpy as np

import harness
from harness import Array, express

from .activations import RowActivator
from .compiler import Programs, compile_cppns
from .genes import Cppns, Readout
from .interpreter import make_rows, own_activator, run_program
from .scratch import Scratch

f32 = np.float32

# Connections are taken in chunks whose values stay in the first-level cache, and a short chunk is
# padded to whole vectors.
_CHUNK, _LANES = 512, 16


def develop_block(
    cppns: Cppns,
    outputs: range,
    substrate: harness.Substrate,
    block: int,
    scratch: Scratch,
    weights: Array,
) -> None:
    """Fill one block of `weights`, `(genomes, substrate.size)`, from the first of these outputs.

    A second output is a gate: a connection exists only where that is above 0.
    """
    _develop_block(
        cppns.genomes.nodes,
        compile_cppns(cppns, outputs, scratch),
        own_activator(cppns),
        substrate.columns,
        (substrate.slices[block].start, substrate.slices[block].stop),
        cppns.readout,
        substrate.max_weight,
        make_rows(cppns, _CHUNK, scratch),
        weights,
    )


@harness.kernel(_nrt=False)
def _develop_block(
    nodes: Array,
    programs: Programs,
    activate_own: RowActivator | None,
    columns: Array,
    bounds: tuple[int, int],
    readout: Readout,
    max_weight: float,
    values: Array,
    weights: Array,
) -> None:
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
            run_program(nodes, programs, index, activate_own, values, width)
            raw, out = values[programs.rows[index, 0]], weights[index][start:]
            for i in range(count):
                out[i] = express(raw[i], threshold, full, f32(max_weight))
            if programs.rows.shape[1] > 1:
                gate = values[programs.rows[index, 1]]
                for i in range(count):
                    out[i] = out[i] if gate[i] > 0 else f32(0)
