"""What a researcher who changes HyperNEAT relies on: own activations, and safe new mutations."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from harness_plugins.encodings.hyperneat import activations, genes, structure
from harness_plugins.encodings.hyperneat.encoding import HyperNEAT
from harness_plugins.encodings.hyperneat.routines import routine

import harness

OWN = {
    "softsign = x / (1 + abs(x))": lambda x: x / (1 + abs(x)),
    "elu = x if x > 0 else exp(x) - 1": lambda x: np.where(x > 0, x, np.exp(x) - 1),
    "saw = cos(pi * x) + (x + 0.1) % 2 - max(x, 0) ** 2": (
        lambda x: np.cos(np.pi * x) + (x + 0.1) % 2 - np.maximum(x, 0) ** 2
    ),
    "steps = floor(x + 0.1) + sign(x) * sqrt(log(2 + abs(x)))": (
        lambda x: np.floor(x + 0.1) + np.sign(x) * np.sqrt(np.log(2 + abs(x)))
    ),
}


@pytest.fixture(scope="module")
def task():
    return harness.make_task("target-weights-noise")


def test_own_activations_follow_their_formulas():
    x = np.linspace(-1, 1, 40)
    blocks = [harness.Block(kind, x, [0]) for kind in OWN]
    genome = {
        "format": 1,
        "features": 2,
        "outputs": list(OWN),
        "gain": 1,
        "bias_input": 0,
        "expression_threshold": 0,
        "expression_full": 100,
        "nodes": [{"id": 2 + number, "kind": kind} for number, kind in enumerate(OWN)],
        "links": [{"source": 0, "target": 2 + n, "weight": 2, "enabled": True} for n in range(4)],
    }
    weights = HyperNEAT.develop(None, genome, harness.Substrate(blocks, max_weight=100))
    expected = np.concatenate([formula(2 * x) for formula in OWN.values()])
    assert weights == pytest.approx(expected, abs=1e-5)


def test_a_subclass_names_its_own_and_plain_hyperneat_develops_the_genome(task, tmp_path):
    class Mine(HyperNEAT):
        class Params(HyperNEAT.Params):
            activations: tuple[str, ...] = ("sin", *sorted(OWN))

    encoding = harness.make_encoding(Mine, task, 10, add_node=0.5)
    for _ in range(8):
        encoding.tell(np.nan_to_num(encoding.ask().std(axis=1)))
    genomes = [json.loads(json.dumps(encoding.export(index))) for index in range(10)]
    genome = max(genomes, key=lambda each: len({node["kind"] for node in each["nodes"]}))
    assert {node["kind"] for node in genome["nodes"]} & OWN.keys()
    row = encoding.ask()[genomes.index(genome)]
    assert HyperNEAT.develop(None, genome, task.substrate).tobytes() == row.tobytes()
    with pytest.raises(harness.BadInput, match="unknown activation 'softsign'"):
        harness.make_encoding(Mine, task, activations=["softsign"])


def test_an_own_output_activation_survives_a_checkpoint(task):
    encoding = harness.make_encoding("hyperneat", task, 5, output_activation="one = 1.65")
    assert pickle.loads(pickle.dumps(encoding)).ask() == pytest.approx(np.full((5, 81), 1.5))


@pytest.mark.parametrize(
    ("activation", "message"),
    [
        ("relu", "unknown activation 'relu'.*Define your own"),
        ("product", "unknown activation"),
        ("sin = cos(x)", "a name of its own"),
        ("= x", "a name of its own"),
        ("f =", "cannot read"),
        ("f = x +", "cannot read"),
        ("f = x^2", r"cannot have 'x \^ 2'"),
        ("f = y", "cannot have 'y'"),
        ("f = max(x)", "cannot have"),
        ("f = x > 0", "cannot have"),
        ("f = np.sin(x)", "cannot have"),
        ("f = print(x)", "cannot have"),
        ("f = 1e99", "cannot have"),
        ("f = " + "-" * 5000 + "x", "characters"),
        ("f = " + "-" * 250 + "x", "too deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_activation_is_refused(task, activation, message):
    for params in {"activations": [activation]}, {"output_activation": activation}:
        with pytest.raises(harness.BadInput, match=message):
            harness.make_encoding("hyperneat", task, **params)


def test_an_undefined_kind_is_not_taken_for_linear(task):
    encoding = harness.make_encoding("hyperneat", task, 3)
    encoding.cppns.genomes.nodes["kind"][1] = len(encoding.cppns.kinds)
    with pytest.raises(ValueError, match="never defined"):
        encoding.ask()


def test_the_manual_lists_every_activation():
    page = (Path(__file__).parents[2] / "docs/hyperneat.md").read_text("utf-8")
    assert set(re.findall(r"`([\w-]+)`", page)) >= activations.BUILT_IN.keys()


@pytest.mark.parametrize("crossover", ["fitter", "union"])
def test_children_that_outgrow_their_room_are_as_they_would_be_with_plenty(task, crossover):
    params = {"add_special": 1, "add_node": 1, "add_link": 1, "mutation": "independent"}
    tight, roomy = (
        harness.make_encoding("rbf-hyperneat", task, 7, crossover=crossover, **params)
        for _ in range(2)
    )
    roomy._breeder._spare_genes = 10_000
    for _ in range(6):
        for encoding in tight, roomy:
            encoding.tell(encoding.ask().std(axis=1))
    assert 1 < tight._breeder._spare_genes < roomy._breeder._spare_genes == 10_000
    assert all(tight.export(index) == roomy.export(index) for index in range(7))


@routine
def greedy_mutation(child, careless):
    for source in range(100):
        if careless:
            child.links[child.size.links + source].weight = 1
        else:
            structure.insert_link(child, genes.link_key(source, 200), 1.0, 0)


@harness.inline
def mutate(nodes, links, spans, careless):
    greedy_mutation(structure.Child(nodes, links, spans[0]), careless)


@pytest.mark.parametrize(("careless", "error"), [(False, structure.OutOfRoom), (True, IndexError)])
def test_a_mutation_cannot_write_past_its_memory(careless, error):
    memory = np.zeros(200, genes.LINK)
    with pytest.raises(error):
        mutate(np.zeros(1, genes.NODE), memory[:5], np.zeros(1, genes.SPAN), careless)
    assert memory["weight"].tolist() == [1] * 5 + [0] * 195


def test_a_mutation_cannot_add_a_link_twice():
    links, spans = np.zeros(200, genes.LINK), np.zeros(1, genes.SPAN)
    mutate(np.zeros(1, genes.NODE), links, spans, False)
    with pytest.raises(ValueError, match="there already"):
        mutate(np.zeros(1, genes.NODE), links, spans, False)


@pytest.mark.parametrize(
    ("place", "source", "target"), [(1, 2, 2), (1, 3, 2), (1, 10**6, 2), (1, 1, 3), (0, 0, 1)]
)
def test_a_graph_that_a_mutation_broke_is_refused(task, place, source, target):
    encoding = harness.make_encoding("hyperneat", task, 3)
    links = genes.genes_of(encoding.cppns.genomes, 1)[1]
    links["key"][place] = target << 32 | source
    with pytest.raises(ValueError, match="a mutation left"):
        encoding.ask()


def test_a_mutation_may_remove_every_link(task):
    encoding = harness.make_encoding("hyperneat", task, 6, species_threshold=2.5)
    encoding.cppns.genomes.spans["links"][::2] = 0
    for _ in range(5):
        assert np.isfinite(encoding.ask()).all()
        encoding.tell(np.arange(6.0) % 3)
