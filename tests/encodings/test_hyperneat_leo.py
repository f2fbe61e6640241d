import numpy as np
import pytest
from harness_plugins.encodings.hyperneat import HyperNEAT, LeoHyperNEAT

import harness
from harness import Layer

SHEET = harness.grid(6, 6)
SUBSTRATE = harness.Network(
    [Layer("in", SHEET), Layer("hidden", SHEET, bias=True), Layer("out", SHEET[:9])]
).substrate


def start(substrate=SUBSTRATE, population=30, **params):
    setup = harness.Setup(substrate, population, 10, np.random.default_rng(0))
    return LeoHyperNEAT(LeoHyperNEAT.Params(**params), setup)


@pytest.mark.parametrize("preset", ["paper", "canonical"])
def test_a_connection_exists_where_its_gate_is_above_zero(preset):
    encoding = start(preset=preset, add_node=0.3, add_link=0.5, change_activation=0.5)
    for _ in range(15):
        encoding.tell(encoding.ask().std(axis=1))
    # Plain HyperNEAT gives both outputs of each block if the blocks are there twice.
    twice = harness.Substrate(
        [harness.Block(str(n), b.sources, b.targets) for n, b in enumerate(2 * SUBSTRATE.blocks)]
    )
    for index, row in enumerate(encoding.ask()):
        genome = encoding.export(index)
        weights, gates = HyperNEAT.develop(None, genome, twice).reshape(2, -1)
        assert np.array_equal(row, weights * (gates > 0))
        assert LeoHyperNEAT.develop(None, genome, SUBSTRATE).tobytes() == row.tobytes()
        assert [node["kind"] for node in genome["nodes"][3:6]] == ["linear"] * 3
        assert encoding.describe(index)["connections"] == np.count_nonzero(row)
        assert encoding.describe(index)["hidden_nodes"] == len(genome["nodes"]) - 6


@pytest.mark.parametrize("preset", ["paper", "canonical", "gait"])
def test_with_no_locality_the_first_networks_have_about_half_their_connections(preset):
    exists = start(population=200, preset=preset).ask() != 0
    assert 0.4 < exists.mean() < 0.55
    assert exists.mean(axis=0).max() < 0.7


@pytest.mark.parametrize("reach", [0.5, 0.9])
@pytest.mark.parametrize("axes", ["x", "y", "xy"])
@pytest.mark.parametrize(
    "params", [{}, {"preset": "canonical"}, {"bias_input": 1.0}, {"node_bias": False}]
)
def test_with_locality_they_have_just_the_short_ones(params, axes, reach):
    # This output is never 0, so only a gate can remove a connection.
    encoding = start(
        locality=list(axes), locality_reach=reach, output_activation="sigmoid", **params
    )
    exists = SUBSTRATE.split(encoding.ask() != 0)
    for block in SUBSTRATE.blocks:
        offsets = (block.sources[:, None] - block.targets)[..., ["xy".index(a) for a in axes]]
        short = (0.5 ** ((offsets / reach) ** 2)).sum(axis=-1) > len(axes) - 0.5
        if block.bias:
            assert exists[block.name].any(axis=0).all()
        else:
            assert (exists[block.name] == short).all() and 0 < short.mean() < 1
            assert (abs(offsets[short]) < reach).all()
    assert encoding.describe(0)["hidden_nodes"] == len(axes)


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"locality": ["x", "x"]}, harness.BadInput, "repeats"),
        ({"locality": ["w"]}, harness.BadInput, "locality"),
        ({"locality": ["x"], "max_hidden": 0}, harness.BadInput, "raise max_hidden"),
        ({"locality": ["x"], "gain": 0}, harness.BadInput, "gain"),
        ({"locality": ["z"]}, harness.Unsupported, "features are source x"),
    ],
)
def test_a_locality_that_cannot_be_is_refused(params, error, message):
    with pytest.raises(error, match=message):
        harness.make_encoding("hyperneat-leo", harness.make_task("visual-discrimination"), **params)


def test_it_passes_the_checks():
    harness.check("hyperneat-leo", locality=["x"], preset="canonical")
