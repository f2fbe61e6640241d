import numpy as np
import pytest
from PIL import Image
from scipy.optimize import least_squares

import harness
from harness import Layer, grid

PATTERNS = np.array([[2 * int(bit) - 1 for bit in f"{n:04b}"] for n in range(16)])
RNG = np.random.default_rng(0)


def retina(**params):
    return harness.make_task("retina", **params)


def numbers(cases):
    """Each case's patches as numbers, `(cases, modules)`."""
    return (cases.pixels.reshape(len(cases.pixels), -1, 4) > 0) @ [8, 4, 2, 1]


def fit_module(is_object):
    """One module's blocks, fitted to its 16 patterns within the range of the weights."""
    sizes = {"hidden1": 4, "hidden2": 2, "outputs": 1}
    layers = [Layer(name, grid(size), "tanh", bias=True) for name, size in sizes.items()]
    module = harness.Network([Layer("inputs", grid(4)), *layers])

    def misses(weights):
        return module.forward(weights[None], PATTERNS).ravel() - np.where(is_object, 0.9, -0.9)

    for start in np.random.default_rng(0).normal(0, 0.5, (20, module.substrate.size)):
        fit = least_squares(misses, start, bounds=(-3, 3), max_nfev=30)
        if np.abs(fit.fun).max() < 0.8:
            return module.substrate.split(fit.x)
    pytest.fail("no module fits these objects")


def modular_network(task):
    sides, weights = [fit_module(side) for side in task.objects], np.zeros(task.substrate.size)
    for name, matrix in task.substrate.split(weights).items():
        for module in range(task.modules):
            part = sides[module % 2][name]
            rows, columns = (slice(module * n, (module + 1) * n) for n in part.shape)
            matrix[0 if name.endswith("bias") else rows, columns] = part
    return weights


@pytest.mark.parametrize(("modules", "size"), [(2, 118), (16, 6768)])
def test_sizes(modules, size):
    assert retina(modules=modules).substrate.size == size


@pytest.mark.parametrize(
    ("objects", "left", "right"),
    [
        ("kashtan-alon", {2, 8, 10, 7, 11, 13, 14, 15}, {1, 4, 5, 7, 11, 13, 14, 15}),
        ("leo", {0, 1, 2, 4, 8, 3, 7, 11}, {0, 1, 2, 4, 8, 12, 13, 14}),
    ],
)
def test_patches_are_alternately_left_and_right(objects, left, right):
    cases = retina(modules=3, objects=objects).cases
    found = [set(numbers(cases)[cases.is_object[:, n], n]) for n in range(3)]
    assert found == [left, right, left]


def test_random_objects_depend_on_the_seed_and_not_on_the_size():
    small, large = (retina(objects="random", modules=n).objects for n in (2, 9))
    assert small.sum(axis=1).tolist() == [8, 8]
    assert np.array_equal(small, large)
    assert not np.array_equal(small, retina(objects="random", seed=1).objects)


@pytest.mark.parametrize("modules", [2, 3, 16])
def test_cases_are_balanced_and_tests_are_unseen_where_they_can_be(modules):
    task = retina(modules=modules)
    assert (np.arange(256) // 16 == np.sort(numbers(task.cases), axis=0).T).all()
    seen, tested = (set(map(tuple, numbers(cases))) for cases in (task.cases, task.test_cases))
    if modules == 2:
        assert seen == tested and len(seen) == 256
    else:
        assert not seen & tested and len(tested) > 2000


@pytest.mark.parametrize(("objects", "modules"), [("kashtan-alon", 2), ("leo", 5), ("random", 16)])
def test_a_modular_network_is_perfect_and_a_silent_one_is_at_chance(objects, modules):
    task = retina(objects=objects, modules=modules)
    networks = np.stack([modular_network(task), np.zeros(task.substrate.size)])
    lines, metrics = task.reference_lines, task.evaluate(networks, RNG)
    assert metrics["accuracy"].tolist() == [lines["perfect"], lines["chance"]]
    assert metrics["within_module"] == pytest.approx([1, 0])
    assert task.test(networks, RNG)["accuracy"][0] == 1


def test_the_share_within_a_module_leaves_out_biases_and_idle_links():
    task = retina(modules=4)
    assert task.evaluate(-np.ones((1, task.substrate.size)), RNG)["within_module"] == 1 / 4
    task = retina(hidden="lattice")
    weights = np.zeros((1, task.substrate.size))
    blocks = task.substrate.split(weights[0])
    blocks["lattice"][0, 0], blocks["lattice-upward"][0, 83] = 1, -3  # left to left, and to right
    blocks["lattice-upward"][83, 82] = blocks["lattice-upward"][83, 0] = blocks["lattice-bias"][
        0
    ] = 2
    assert task.evaluate(weights, RNG)["within_module"] == 1 / 4


def test_the_lattice_lies_between_the_inputs_and_the_outputs():
    substrate = retina(hidden="lattice").substrate
    assert substrate.lattice == "lattice"
    assert substrate.layers["inputs"].tolist() == [[x / 8, -1] for x in range(-7, 8, 2)]
    assert substrate.layers["outputs"].tolist() == [[-0.5, 1], [0.5, 1]]


@pytest.mark.parametrize(
    "params", [{"modules": 1}, {"modules": 201}, {"objects": "x"}, {"hidden": 3}]
)
def test_parameters_out_of_range_are_refused(params):
    with pytest.raises(harness.BadInput, match=next(iter(params))):
        retina(**params)


@pytest.mark.parametrize("params", [{"modules": 3}, {"hidden": "lattice"}])
def test_it_passes_the_checks(params):
    harness.check("retina", **params)


def test_a_silent_network_can_be_drawn(tmp_path):
    task = retina()
    task.draw(np.zeros(task.substrate.size), tmp_path)
    with Image.open(tmp_path / "retina.png") as picture:
        assert picture.size == (1150, 480)
