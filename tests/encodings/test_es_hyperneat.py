import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from harness_plugins.encodings.hyperneat.evolvable_substrate import EsHyperNEAT

import harness
from harness import Layer

ROOT = Path(__file__).parents[2]
PUREPLES = json.loads((ROOT / "tests/data/es_hyperneat.json").read_text())
PLAIN = runpy.run_path(str(ROOT / "benchmarks/plain_es_hyperneat.py"))
INPUTS, OUTPUTS = ([tuple(node) for node in PUREPLES[key]] for key in ("inputs", "outputs"))


def on_lattice(bias=False, **options):
    lattice = Layer("lattice", harness.lattice(), "tanh", bias=bias, upward=True)
    layers = [Layer("in", INPUTS), lattice, Layer("out", OUTPUTS, bias=bias)]
    return harness.Network(layers, **options).substrate


def evolve(substrate, **params):
    setup = harness.Setup(substrate, 12, 10, np.random.default_rng(0))
    encoding = EsHyperNEAT(EsHyperNEAT.Params(add_node=0.3, add_link=0.5, **params), setup)
    for _ in range(10):
        encoding.tell(np.count_nonzero(encoding.ask(), axis=1).astype(float))
    return encoding


@pytest.mark.parametrize("case", PUREPLES["cases"])
def test_links_match_pureples(case):
    nodes, links = [{"id": 4, "kind": "signed-sigmoid"}], []
    for wave in range(3):
        nodes.append({"id": 5 + wave, "kind": "sin", "bias": case["phase"][wave]})
        links += [(feature, 5 + wave, each) for feature, each in enumerate(case["frequency"][wave])]
        links.append((5 + wave, 4, 2 * case["amplitude"][wave]))
    genome = {
        "format": 1,
        "features": 4,
        "outputs": ["weight"],
        "gain": 1,
        "bias_input": 0,
        "expression_threshold": 0.2,
        "expression_full": 1,
        "nodes": nodes,
        "links": [{"source": s, "target": t, "weight": w, "enabled": True} for s, t, w in links],
    }
    given = {key: case[key] for key in ("initial_depth", "max_depth", "iteration_level")}
    params, substrate = EsHyperNEAT.Params(**given), on_lattice()
    expected = {((x1, y1), (x2, y2)): weight for x1, y1, x2, y2, weight in case["links"]}
    ours = PLAIN["links_of"](EsHyperNEAT.develop(params, genome, substrate), substrate)
    plain = PLAIN["develop"](PLAIN["read_pattern"](genome, 3), INPUTS, OUTPUTS, params)
    assert ours == pytest.approx(expected, abs=1e-4)
    assert plain == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("substrate", "params"),
    [
        (on_lattice(), {}),
        (on_lattice(bias=True, deltas=True), {"preset": "canonical", "iteration_level": 5}),
        (on_lattice(max_weight=5), {"preset": "canonical", "initial_depth": 3}),
        (on_lattice(), {"initial_depth": 1, "max_depth": 1, "iteration_level": 0}),
        (on_lattice(bias=True).scrambled(np.random.default_rng(0)), {"initial_depth": 1}),
    ],
)
def test_evolved_networks_match_the_plain_version(substrate, params):
    encoding = evolve(substrate, **params)
    params, seen = EsHyperNEAT.Params(**params), 0
    for index, row in enumerate(encoding.ask()):
        genome, described = encoding.export(index), encoding.describe(index)
        pattern = PLAIN["read_pattern"](genome, substrate.max_weight)
        links = PLAIN["develop"](pattern, INPUTS, OUTPUTS, params)
        assert PLAIN["links_of"](row, substrate) == pytest.approx(links, abs=2e-3)
        assert EsHyperNEAT.develop(params, genome, substrate).tobytes() == row.tobytes()
        hidden = {source for source, _ in links} - set(INPUTS)
        assert described["lattice_nodes"] == len(hidden)
        assert described["connections"] == np.count_nonzero(row)
        for biases in substrate.split(row).get("lattice-bias", []):
            assert set(map(tuple, substrate.layers["lattice"][biases != 0])) <= hidden
        seen += len(links)
    assert seen


def test_biases_and_blocks_off_the_lattice_have_their_own_outputs():
    connections = [("in", "lattice"), ("in", "out"), ("lattice", "out")]
    substrate = on_lattice(bias=True, connections=connections)
    encoding = evolve(substrate)
    assert encoding.export(0)["outputs"] == ["weight", "lattice-bias", "in-out", "out-bias"]
    assert all(block.any() for block in substrate.split(encoding.ask()).values())


def test_a_task_with_no_lattice_is_declined():
    with pytest.raises(harness.Unsupported, match='hidden = "lattice"'):
        harness.make_encoding("es-hyperneat", harness.make_task("target-weights-noise"))


@pytest.mark.parametrize("params", [{"max_depth": 4}, {"max_depth": 1}, {"band_threshold": -1}])
def test_parameters_out_of_range_are_refused(params):
    with pytest.raises(harness.BadInput, match=next(iter(params))):
        harness.make_encoding("es-hyperneat", harness.make_task("target-weights-noise"), **params)


def test_it_passes_the_checks():
    harness.check("es-hyperneat")
