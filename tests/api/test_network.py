import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import Layer, Network, grid

FUNCTIONS = {
    "linear": float,
    "tanh": math.tanh,
    "relu": lambda x: max(x, 0),
    "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
    "step": lambda x: float(x > 0),
}


def run_plainly(description, weights, inputs):
    """One case, node by node, from the description alone as docs/plugins.md defines it."""
    weights, inputs, values = iter(weights), iter(inputs), {}

    def take(rows, columns):
        return [[next(weights) for _ in range(columns)] for _ in range(rows)]

    for layer in description["layers"]:
        nodes, count = layer["nodes"], len(layer["nodes"])
        sources = [s for s, target in description["connections"] if target == layer["name"]]
        if not sources:
            values[layer["name"]] = [next(inputs) for _ in nodes]
            continue
        heard = [value for source in sources for value in values[source]]
        matrix = take(len(heard), count)
        upward, bias = take(count * layer["upward"], count), take(layer["bias"], count)
        own = []
        for node in range(count):
            total = sum(x * row[node] for x, row in zip(heard, matrix, strict=True))
            below = [n for n in range(len(upward)) if nodes[n][-1] < nodes[node][-1]]
            total += sum(own[n] * upward[n][node] for n in below) + sum(row[node] for row in bias)
            own.append(FUNCTIONS[layer["activation"]](total))
        width = count // layer["pool"]
        values[layer["name"]] = [max(own[first::width]) for first in range(width)]
    return values[layer["name"]]


def random_network(rng):
    layers = [Layer(name, grid(rng.integers(1, 5), 1)) for name in ("left", "right")]
    connections = []
    for name in ("first", "second", "third"):
        sources = rng.permutation([layer.name for layer in layers])[: rng.integers(1, 3)]
        connections += [(str(source), name) for source in sources]
        runs = int(rng.integers(1, 4))
        options = {"bias": rng.random() < 0.6, "upward": rng.random() < 0.4}
        nodes, activation = grid(runs, 3)[:, ::-1], str(rng.choice(list(FUNCTIONS)))
        layers.append(Layer(name, nodes, activation, pool=rng.choice([1, runs]), **options))
    return Network(layers, connections, deltas=True)


@pytest.mark.parametrize("seed", range(25))
def test_any_network_computes_what_its_description_says(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    description = json.loads(json.dumps(network.describe()))
    rebuilt = Network.from_description(description)
    assert np.array_equal(rebuilt.substrate.features(), network.substrate.features())
    weights = rng.normal(0, 0.7, (3, network.substrate.size))
    inputs = rng.normal(0, 1, (3, 4, network.n_inputs))
    expected = np.array(
        [
            [run_plainly(description, row, case) for case in cases]
            for row, cases in zip(weights, inputs, strict=True)
        ]
    )
    assert rebuilt.forward(weights, inputs) == pytest.approx(expected)
    assert network.forward(weights, inputs[1])[1] == pytest.approx(expected[1])
    single = network.forward(weights.astype(np.float32), inputs)
    assert single.dtype == np.float32 and single == pytest.approx(expected, abs=1e-4)


def test_a_network_answers_alike_in_any_batch():
    hidden = Layer("hidden", harness.lattice(), "tanh", bias=True, upward=True)
    network = Network([Layer("in", grid(8, 1)), hidden, Layer("out", grid(2, 1))])
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((11, network.substrate.size), np.float32)
    inputs = rng.normal(0, 1, (11, 250, 8))
    alone = [
        network.forward(row[None], cases)[0] for row, cases in zip(weights, inputs, strict=True)
    ]
    assert np.array_equal(network.forward(weights, inputs), alone)
    assert network.forward(weights, inputs[0], "hidden").shape == (11, 250, 84)


def test_blocks_know_their_layers():
    hidden = Layer("hidden", grid(4, 2), "relu", bias=True, pool=4)
    layers = [Layer("a", grid(3, 1)), Layer("b", grid(3, 1)), hidden, Layer("out", grid(1, 1))]
    network = Network(layers, [("a", "hidden"), ("b", "hidden"), ("hidden", "out")])
    blocks = network.substrate.blocks
    assert [(b.name, b.source_layer, b.target_layer, b.bias, b.shape) for b in blocks] == [
        ("a-hidden", "a", "hidden", False, (3, 8)),
        ("b-hidden", "b", "hidden", False, (3, 8)),
        ("hidden-bias", None, "hidden", True, (1, 8)),
        ("out", "hidden-pooled", "out", False, (2, 1)),
    ]
    assert blocks[-1].sources.tolist() == [[0, -1], [0, 1]]


A, B, C = (Layer(name, grid(2)) for name in "abc")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Layer("a", grid(2), "tahn"), "did you mean 'tanh'"),
        (lambda: Layer("a", grid(5), pool=2), "pool must divide 5 nodes"),
        (lambda: Layer("a", [1, 0], upward=True), "sort its nodes"),
        (lambda: Network([A]), "two or more layers"),
        (lambda: Network([A, A]), "its own name"),
        (lambda: Network([A, B], [("a", "d")]), "unknown layer 'd'"),
        (lambda: Network([A, B], [("b", "a")]), "list it earlier"),
        (lambda: Network([A, B], [("a", "b")] * 2), "only once"),
        (lambda: Network([A, B, C], [("a", "b")]), "nothing feeds the output"),
        (lambda: Network([Layer("in", grid(2), bias=True), B]), "so it is an input"),
        (lambda: Network.from_description({"format": 2}), "has format 2"),
        (lambda: Network([A, B]).forward(np.zeros(4), np.zeros((1, 2))), r"shape \(n, 4\)"),
        (lambda: Network([A, B]).forward(np.zeros((1, 4)), np.zeros((1, 3))), r"\(cases, 2\)"),
        (lambda: Network([A, B]).forward(np.zeros((1, 4)), np.zeros((2, 1, 2))), r"\(1, cases"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_the_retina_in_the_manual_is_short_and_sound():
    page = (Path(__file__).parents[2] / "docs/plugins.md").read_text("utf-8")
    code, names = re.search(r"^# eye.py\n.*?(?=^```)", page, re.S | re.M)[0], {}
    assert len(code.splitlines()) < 30
    exec(code, names)
    harness.check(names["Eye"])
    assert names["Eye"].substrate.size == 118
