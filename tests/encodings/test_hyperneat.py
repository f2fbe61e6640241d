"""CPPNs, their export and how well they evolve. The data in tests/data come from peas v1.1."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from harness_plugins.encodings.hyperneat import harness_encodings
from harness_plugins.encodings.hyperneat.encoding import HyperNEAT
from PIL import Image

import harness

DATA = Path(__file__).parents[1] / "data"
CPPNS = json.loads((DATA / "cppn.json").read_text())["genomes"]
TARGETS = json.loads((DATA / "outcomes.json").read_text())["targets"]
ENCODINGS = harness_encodings()
VARIANTS = [
    ("hyperneat", {}),
    ("hyperneat", {"preset": "canonical"}),
    ("hyperneat", {"preset": "gait", "crossover": "union"}),
    ("hyperneat-limited", {"max_hidden": 1}),
    ("rbf-hyperneat", {"add_special": 0.3}),
    ("wavelet-hyperneat", {"add_special": 0.3, "preset": "canonical"}),
    ("product-hyperneat", {"add_special": 0.3}),
]
# With no threshold and this much room, a weight is the CPPN's raw output.
RAW = {"expression_threshold": 0.0, "expression_full": 1e9}


def two_blocks(side):
    nodes = harness.grid(side, side)
    blocks = [harness.Block("$in", nodes, nodes), harness.Block("out", nodes, nodes[:3])]
    return harness.Substrate(blocks, deltas=True)


def start(name, substrate, population=20, seed=0, **params):
    cls = ENCODINGS[name]
    setup = harness.Setup(substrate, population, 100, np.random.default_rng(seed))
    return cls(cls.Params(**params), setup)


def evolve(encoding, generations):
    for _ in range(generations):
        encoding.tell(encoding.ask().std(axis=1))
    return encoding


def cppn(features, outputs, nodes, links, **readout):
    links = [
        dict(zip(("source", "target", "weight", "enabled", "across"), link, strict=False))
        for link in links
    ]
    genome = {"format": 1, "features": features, "outputs": [str(i) for i in range(outputs)]}
    return genome | {"gain": 1.0, "bias_input": 0.0, "nodes": nodes, "links": links} | RAW | readout


def query(genome, points, max_weight=1e9):
    """The outputs at each point, through a substrate that has just that one connection."""
    rows = []
    for point in points:
        blocks = [harness.Block(name, [point[:1]], [point[1:]]) for name in genome["outputs"]]
        substrate = harness.Substrate(blocks, max_weight=max_weight)
        rows.append(HyperNEAT.develop(None, genome, substrate))
    return np.array(rows)


@pytest.mark.parametrize("case", CPPNS, ids=lambda case: case["name"])
def test_outputs_match_peas(case):
    nodes = [
        {"id": node_id, "kind": kind.replace("bound", "clip"), "bias": bias}
        for node_id, role, kind, bias in case["nodes"]
        if role != "input"
    ]
    shape = len(case["points"][0]), len(case["raw"][0])
    genome = cppn(*shape, nodes, case["links"], gain=case["response_gain"])
    assert query(genome, case["points"]) == pytest.approx(np.array(case["raw"]), 1e-4, 1e-4)
    genome |= {"expression_threshold": 0.3, "expression_full": 3.0}
    assert query(genome, case["points"], 3) == pytest.approx(np.array(case["weight"]), 1e-4, 1e-4)


def gabor(u, v, width):
    return np.exp(-(u**2 + v**2) / (2 * width**2)) * np.cos(2 * np.pi * u + np.pi / 2)


FORMULAS = {
    "wide-clip": lambda x, y: np.clip(0.2 + 4 * x - y, -3, 3) / 3,
    "bell": lambda x, y: np.exp(-((0.2 + 4 * x - y) ** 2)),
    "signed-sigmoid": lambda x, y: 2 / (1 + np.exp(-(0.2 + 4 * x - y))) - 1,
    "product": lambda x, y: 2 * x * -0.5 * y,
    "rbf": lambda x, y: np.exp(-((x - 2) ** 2 + (y + 0.5) ** 2) / (2 * 1.5**2)),
    "wavelet": lambda x, y: gabor(0.2 + 2 * x - 0.5 * y, -0.1 + 0.3 * x + 0.7 * y, 1.5),
}


@pytest.mark.parametrize("kind", FORMULAS)
def test_other_kinds_of_node_follow_their_formulas(kind):
    node = {"id": 2, "kind": kind, "bias": 0.2, "across": -0.1, "width": 1.5}
    genome = cppn(2, 1, [node], [(0, 2, 2.0, True, 0.3), (1, 2, -0.5, True, 0.7)], gain=2.0)
    # More connections than one chunk of the kernel, and no whole number of vectors.
    block = harness.Block("main", harness.grid(37), harness.grid(31))
    substrate = harness.Substrate([block], max_weight=1e9)
    expected = FORMULAS[kind](*substrate.features().T)
    assert HyperNEAT.develop(None, genome, substrate) == pytest.approx(expected, abs=1e-5)


def test_the_constant_input_follows_the_features():
    genome = cppn(2, 1, [{"id": 3, "kind": "linear"}], [(2, 3, 2.0, True)], bias_input=0.3)
    assert query(genome, [[0.5, -1.0]]) == pytest.approx(0.6)


@pytest.mark.parametrize(("name", "params"), VARIANTS)
def test_an_exported_genome_develops_to_the_same_bits(name, params):
    substrate = two_blocks(5)
    encoding = evolve(start(name, substrate, add_node=0.2, add_link=0.5, **params), 25)
    for index, row in enumerate(encoding.ask()):
        genome = json.loads(json.dumps(encoding.export(index)))
        assert encoding.develop(None, genome, substrate).tobytes() == row.tobytes()
    # Every node of a 5 × 5 grid is in a 9 × 9 one.
    larger = two_blocks(9)
    fine = larger.split(encoding.develop(None, genome, larger))["$in"].reshape(9, 9, 9, 9)
    assert fine[::2, ::2, ::2, ::2].ravel() == pytest.approx(row[:625], abs=1e-3)


@pytest.mark.parametrize(("name", "params"), VARIANTS)
def test_checkpoints_and_exports_leave_a_run_unchanged(name, params):
    straight, resumed = (start(name, two_blocks(2), **params) for _ in range(2))
    for _ in range(20):
        resumed = pickle.loads(pickle.dumps(resumed))
        batch = resumed.ask()
        resumed.describe(0), resumed.export(0)
        resumed.tell(batch.std(axis=1))
    assert evolve(straight, 20).ask().tobytes() == resumed.ask().tobytes()


@pytest.mark.parametrize("name", ["rbf-hyperneat", "wavelet-hyperneat", "product-hyperneat"])
def test_a_variant_differs_from_hyperneat_only_by_its_nodes(name):
    plain = evolve(start("hyperneat", two_blocks(2)), 20)
    assert (evolve(start(name, two_blocks(2), add_special=0), 20).ask() == plain.ask()).all()
    variant = evolve(start(name, two_blocks(2), add_special=0.5), 5)
    kinds = {node["kind"] for index in range(20) for node in variant.export(index)["nodes"]}
    assert name.removesuffix("-hyperneat") in kinds


@pytest.mark.parametrize(("name", "params"), VARIANTS)
def test_describe_counts_the_exported_genome(name, params):
    encoding = evolve(start(name, two_blocks(2), add_node=0.3, **params), 10)
    genome, described = encoding.export(7), encoding.describe(7)
    links = [link for link in genome["links"] if link["enabled"]]
    values = len(links) + sum("across" in link for link in links)
    for node in genome["nodes"]:
        if "preset" not in params or "width" in node:  # the other presets have no biases
            values += len(node.keys() - {"id", "kind"})
    assert described["hidden_nodes"] == len(genome["nodes"]) - 2
    assert (described["links"], described["parameters"]) == (len(links), values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format 1"),
        ({"nodes": [{"id": 5, "kind": "sin"}]}, "outputs' from 2"),
        ({"nodes": [{"id": 2, "kind": "cos"}]}, "unknown activation"),
        ({"links": [{"source": 9, "target": 2}]}, "lacks a node"),
        ({"links": [{"source": 2, "target": 2}]}, "cycle"),
    ],
)
def test_a_broken_genome_is_refused(change, message):
    with pytest.raises(harness.BadInput, match=message):
        query(cppn(2, 1, [{"id": 2, "kind": "sin"}], []) | change, [[0.0, 0.0]])


def test_a_substrate_of_another_form_is_refused():
    with pytest.raises(harness.Unsupported, match="features"):
        HyperNEAT.develop(None, cppn(2, 1, [{"id": 2, "kind": "sin"}], []), two_blocks(2))


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("hyperneat-limited", {}, "max_hidden.*required"),
        ("hyperneat", {"activations": []}, "activations"),
        ("hyperneat", {"activations": ["gaus"]}, "did you mean 'gauss'"),
        ("hyperneat", {"expression_threshold": 3}, "must exceed"),
    ],
)
def test_bad_parameters_are_named(name, params, message):
    with pytest.raises(harness.BadInput, match=message):
        harness.make_encoding(name, harness.make_task("target-weights", matrix=[[1.0]]), **params)


def test_draw_makes_a_picture(tmp_path):
    encoding = evolve(start("rbf-hyperneat", two_blocks(2), add_node=0.3, preset="gait"), 15)
    encoding.draw(encoding.export(0), tmp_path)
    assert np.asarray(Image.open(tmp_path / "cppn.png")).std() > 0


@pytest.mark.parametrize("seed", range(10))
def test_neat_solves_xor(seed):
    # The four connections' features are the four cases.
    substrate = harness.Substrate([harness.Block("xor", [0, 1], [0, 1])], max_weight=1)
    params = {"activations": ["sigmoid"], "expression_threshold": 0, "expression_full": 1}
    encoding = start("hyperneat", substrate, population=150, seed=seed, **params)
    for _ in range(300):
        errors = abs(encoding.ask() - [0, 1, 1, 0])
        if len(solved := np.flatnonzero(errors.max(axis=1) < 0.4)):
            assert encoding.describe(solved[0])["hidden_nodes"] >= 1
            return
        encoding.tell((4 - errors.sum(axis=1)) ** 2)
    pytest.fail("no CPPN solved XOR")


def mean_champion(make_task, **params):
    scores = []
    for seed in range(30):
        task, rng = make_task(seed), np.random.default_rng(seed)
        encoding = harness.make_encoding(HyperNEAT, task, 100, 100, seed, **params)
        for _ in range(100):
            metrics = task.evaluate(harness.as_float32(encoding.ask()), rng)
            encoding.tell(metrics["fitness"])
        scores.append(metrics[task.score.name].min())
    return np.mean(scores)


@pytest.mark.parametrize(("target", "level"), [("noise_0.3", 50), ("bisection_4", 135)])
def test_it_fits_targets_as_well_as_peas(target, level):
    nodes, matrix = TARGETS[target]["node_coordinates"], np.transpose(TARGETS[target]["target"])
    task = harness.make_task("target-weights", matrix=matrix.tolist(), sources=nodes, targets=nodes)
    activations = ["sin", "linear", "gauss", "sigmoid", "abs"]
    assert mean_champion(lambda seed: task, add_link=0.3, activations=activations) <= level


def test_it_finds_the_square_as_well_as_peas():
    def make_task(seed):
        return harness.make_task("visual-discrimination", seed, variant="original")

    assert mean_champion(make_task) <= 1.2
