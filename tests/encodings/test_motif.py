import json
import pickle
import tracemalloc

import numpy as np
import pytest
from harness_plugins.encodings.motif import Motif
from harness_plugins.encodings.motif.axes import DIRECT, Axis, fitted
from harness_plugins.encodings.motif.layouts import refinement, starting_layouts
from harness_plugins.encodings.motif.learner import Learner
from harness_plugins.encodings.motif.tables import Table, develop

import harness
from harness import Block, Layer, Substrate, grid

SEED = 1000
FAMILIES = Motif.Params().families


def one_block(sources, targets):
    return Substrate([Block("main", sources, targets)])


def layered():
    layers = [Layer("in", grid(6, 1)), Layer("hidden", grid(6, 3), bias=True, pool=6)]
    return harness.Network([*layers, Layer("out", grid(1, 1), bias=True)]).substrate


def scattered(*shapes):
    rng = np.random.default_rng(SEED)
    return one_block(*(rng.uniform(-1, 1, shape) for shape in shapes))


SUBSTRATES = {
    "layered": layered(),
    "one weight": one_block(grid(1), grid(1)),
    "unequal sheets": one_block(grid(5, 4), grid(3, 2)),
    "three coordinates": one_block(grid(3, 3, 2), grid(3, 3, 2)),
    "sheet to line": one_block(grid(4, 4), grid(3)),
    "scattered": scattered((20, 3), (9, 3)),
    "nodes in one place": one_block(np.zeros((4, 2)), np.zeros((3, 2))),
}


def start(substrate, generations, deterministic=True, **params):
    rng = np.random.default_rng(SEED)
    setup = harness.Setup(substrate, 100, generations, rng, deterministic=deterministic)
    return Motif(Motif.Params(**params), setup)


def batches(encoding, fitness_of):
    """Each batch of a whole run, before it is told."""
    while encoding.spent < encoding.budget:
        weights = encoding.ask()
        yield weights
        encoding.tell(fitness_of(weights))


def nearness(target):
    return lambda weights: -np.square(weights - target.ravel()).mean(axis=1)


def fit(substrate, target, generations, **params):
    encoding = start(substrate, generations, **params)
    best = max(nearness(target)(weights).max() for weights in batches(encoding, nearness(target)))
    return -best, encoding.export_recommended()


def read(substrate, axes, entries):
    table = Table(substrate, 0, fitted(axes, substrate.blocks[0]))
    genes, weights = np.float32(entries).reshape(1, table.size), np.empty((1, substrate.size), "f4")
    return develop([table], genes, weights, np.inf).reshape(substrate.blocks[0].shape)


def test_each_kind_of_axis_reads_its_table_as_documented():
    line = one_block(grid(5), grid(5))
    source, target = np.indices((5, 5))
    expected = {
        Axis("cells", 0, 0, 1): (range(9), source + target),
        Axis("window", 0, 0, -1, 1): (
            [1, 2, 3],
            (abs(target - source) < 2) * (2 + target - source),
        ),
        Axis("smooth", source=0, n=2): ([0, 4], source),
        Axis("period", target=0, n=2): ([0, 1], target % 2),
        Axis("period", 0, 0, -1): (range(5), (target - source + 4) % 5),
        Axis("distance", 0, 0, -1, 2): ([0, 4], abs(target - source)),
    }
    for axis, (entries, weights) in expected.items():
        np.testing.assert_allclose(read(line, [axis], entries), weights, atol=1e-6, err_msg=axis)
    np.testing.assert_array_equal(read(line, DIRECT, range(25)), 5 * source + target)


def test_a_smooth_table_is_exact_on_scattered_nodes():
    substrate = scattered((30, 2), (20, 2))
    axes = [Axis("smooth", source=0, n=2), Axis("smooth", source=1, n=2)]
    sources = substrate.blocks[0].sources
    x, y = ((sources - sources.min(axis=0)) / np.ptp(sources, axis=0)).T
    weights = read(substrate, axes, [[0, 1], [2, 7]])
    np.testing.assert_allclose(weights[:, 0], 2 * x + y + 4 * x * y, atol=1e-4)


def test_a_convolution_shares_its_biases_but_not_the_layer_after_it():
    substrate = layered()
    first = starting_layouts(["local"], substrate)["local"][0]
    assert [table.shape for table in Learner(first, substrate).tables] == [(3, 3), (3,), (3,), ()]


@pytest.mark.parametrize("name", SUBSTRATES)
def test_added_tables_leave_the_network_as_it_was(name):
    substrate, rng = SUBSTRATES[name], np.random.default_rng(SEED)
    layouts = [each for family in starting_layouts(FAMILIES, substrate).values() for each in family]

    def network(learner):
        return develop(learner.tables, learner.mean[None], np.empty((1, substrate.size), "f4"), 3)

    for layout in layouts[::3]:
        learner = Learner(layout, substrate)
        learner.mean[:] = rng.normal(size=len(learner.mean))
        if new := refinement(layout, layouts, substrate, rng):
            learner, before = learner.extended(new), network(learner)
            np.testing.assert_array_equal(network(learner), before)
        assert np.isfinite(network(learner)).all()


@pytest.mark.parametrize("name", SUBSTRATES)
def test_genomes_develop_into_their_rows_throughout_a_run(name):
    substrate = SUBSTRATES[name]
    encoding = start(substrate, 30)
    target = np.random.default_rng(SEED).uniform(-4, 4, substrate.size)
    for weights in batches(encoding, nearness(target)):
        genome = json.loads(json.dumps(encoding.export(1)))
        again = Motif.develop(Motif.Params(), genome, substrate)
        np.testing.assert_allclose(again, weights[1], atol=1e-5)
        assert np.abs(weights).max() <= substrate.max_weight


@pytest.mark.parametrize("deterministic", [True, False])
def test_a_run_depends_only_on_ranks_and_survives_pickling(deterministic):
    substrate = layered()
    fitness_of = nearness(np.random.default_rng(SEED).normal(size=substrate.size))
    other = start(substrate, 50, deterministic)
    for weights in batches(start(substrate, 50, deterministic), fitness_of):
        other = pickle.loads(pickle.dumps(other))
        np.testing.assert_array_equal(other.ask(), weights)
        other.tell(1e9 * np.float64(fitness_of(weights)) ** 3)
    assert other.refinements == 0


def test_it_finds_a_convolution_which_its_search_alone_does_not():
    substrate = one_block(grid(8, 8), grid(8, 8))
    rows, columns = np.indices((8, 8)).reshape(2, -1)
    kernel = np.pad(np.random.default_rng(SEED).normal(size=(3, 3)), 6)
    target = kernel[7 + rows - rows[:, None], 7 + columns - columns[:, None]]
    error, genome = fit(substrate, target, 100)
    assert error < 1e-4 * target.var()
    assert all(Axis(*list(axis.values())[:5]).is_relative for axis in genome["tables"][0]["axes"])
    assert fit(substrate, target, 100, families=["direct"])[0] > 0.1 * target.var()


@pytest.mark.parametrize("deterministic", [True, False])
def test_it_leaves_zero_where_a_network_and_its_negative_are_equally_fit(deterministic):
    target = np.random.default_rng(SEED).normal(size=9)
    encoding = start(one_block(grid(3), grid(3)), 50, deterministic)

    def fitness_of(weights):
        return np.maximum(nearness(target)(weights), nearness(target)(-weights))

    for _ in batches(encoding, fitness_of):
        pass
    answer = Motif.develop(Motif.Params(), encoding.export_recommended(), encoding.substrate)
    assert -fitness_of(answer[None]) < 0.01 * np.square(target).mean()


def test_scattered_nodes_on_two_sides_take_little_memory():
    ends = np.random.default_rng(SEED).uniform(-1, 1, (2, 30, 3))
    ends[..., 1] = np.sign(ends[..., 1])
    encoding = start(one_block(*ends), 50)
    encoding.ask()
    tracemalloc.start()
    for _ in batches(encoding, lambda weights: weights[:, 0]):
        pass
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6


def test_refinement_adds_what_the_first_layout_lacks():
    substrate, x = one_block(grid(17), grid(17)), np.linspace(-1, 1, 17)
    target = np.abs(x)[:, None] * x
    assert fit(substrate, target, 100, families=["smooth"], refinements=0)[0] > 0.02
    assert fit(substrate, target, 100, families=["smooth"])[0] < 1e-4


def test_a_genome_develops_on_a_finer_substrate():
    def target(side):
        return np.outer(grid(side), grid(side))

    _, genome = fit(one_block(grid(5), grid(5)), target(5), 30, families=["smooth"], refinements=0)
    finer = Motif.develop(Motif.Params(), genome, one_block(grid(21), grid(21)))
    np.testing.assert_allclose(finer, target(21).ravel(), atol=0.01)


def test_a_genome_of_another_form_is_declined():
    substrate = layered()
    genome = start(substrate, 10).export_recommended()
    with pytest.raises(harness.Unsupported, match="coordinates"):
        Motif.develop(Motif.Params(), genome, one_block(grid(3), grid(3)))
    with pytest.raises(harness.Unsupported, match="format"):
        Motif.develop(Motif.Params(), genome | {"format": 2}, substrate)


def test_a_checkpoint_holds_nothing_of_the_size_of_a_network():
    substrate = one_block(grid(15, 15), grid(15, 15))
    encoding = start(substrate, 100)
    encoding.tell(encoding.ask()[:, 0])
    assert len(pickle.dumps(encoding)) < substrate.size
