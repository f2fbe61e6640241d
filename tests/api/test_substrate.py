import pickle
import tracemalloc

import numpy as np
import pytest

import harness
from harness import Block, Layer, Network, Substrate, grid


def lattice_network():
    hidden = Layer("hidden", harness.lattice(), "tanh", bias=True, upward=True)
    return Network([Layer("in", grid(4, 1)), hidden, Layer("out", grid(3, 1), bias=True)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_features_are_source_target_and_delta(dtype):
    rng = np.random.default_rng(0)
    blocks = [Block(name, rng.random((3, 2)), rng.random((5, 2))) for name in "ab"]
    substrate = Substrate(blocks, deltas=True)
    rows = np.array([[*s, *t, *(t - s)] for b in blocks for s in b.sources for t in b.targets])
    assert np.array_equal(substrate.features(dtype=dtype), rows.astype(dtype))
    assert np.array_equal(substrate.features(blocks[1], dtype), rows[15:].astype(dtype))
    assert np.array_equal(substrate.columns, rows.T.astype(np.float32))


def test_features_have_names():
    main = Block("main", grid(2, 2), grid(2, 2))
    names = ["source x", "source y", "target x", "target y", "delta x", "delta y"]
    assert Substrate([main], deltas=True).feature_names == names
    lopsided = Block("lopsided", grid(2), grid(2, 2, 2))
    assert Substrate([lopsided]).feature_names == ["source x", "target x", "target y", "target z"]
    assert Substrate([main, lopsided]).feature_names == [f"feature {n}" for n in (1, 2, 3, 4)]


def test_a_million_features_are_made_in_place_and_never_pickled():
    substrate = Substrate([Block("main", grid(31, 31), grid(31, 31))], deltas=True)
    for make in (substrate.features, lambda: substrate.columns):
        tracemalloc.start()
        size = make().nbytes
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1.05 * size
    assert len(pickle.dumps(substrate)) < 100_000


def test_unnamed_layers_are_recognised_by_their_coordinates():
    sheet, top = grid(3, 3), grid(2, 2)
    chain = Substrate([Block(name, sheet, sheet) for name in "abc"])
    assert [target for _, target in chain.ends[:2]] == [source for source, _ in chain.ends[1:]]
    assert len(chain.layers) == 4
    joined = Substrate([Block("bias", [[0, 0]], top), Block("main", sheet, top)])
    assert joined.ends == (("bias sources", "bias targets"), ("main sources", "bias targets"))


def test_a_layer_has_one_set_of_coordinates():
    with pytest.raises(ValueError, match="gives layer 'a' other coordinates"):
        Substrate([Block("main", grid(2), grid(3), source_layer="a", target_layer="a")])


def test_the_lattice_is_a_quadtree_and_can_be_found():
    centres = [np.arange(1 - side, side, 2) / side for side in (2, 4, 8)]
    expected = sorted((y, x) for axis in centres for x in axis for y in axis)
    assert [(y, x) for x, y in harness.lattice().tolist()] == expected
    substrate = lattice_network().substrate
    assert substrate.lattice == substrate.scrambled(np.random.default_rng(0)).lattice == "hidden"
    assert Substrate([Block("main", harness.lattice(), harness.lattice())]).lattice is None


@pytest.mark.parametrize(
    "substrate",
    [
        lattice_network().substrate,
        Substrate([Block(name, grid(3, 3), grid(3, 3)) for name in "ab"], True, max_weight=2),
    ],
)
def test_scrambling_only_moves_coordinates_within_layers(substrate):
    before = substrate.features()
    first, again, other = (substrate.scrambled(np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert np.array_equal(substrate.features(), before)
    assert np.array_equal(first.columns, again.columns)
    assert not np.array_equal(first.columns, other.columns)
    for key in ("slices", "ends", "deltas", "max_weight"):
        assert getattr(first, key) == getattr(substrate, key)
    for name, nodes in substrate.layers.items():
        assert sorted(first.layers[name].tolist()) == sorted(nodes.tolist())
        assert len(nodes) < 9 or not np.array_equal(first.layers[name], nodes)
    for block, old, (source, target) in zip(
        first.blocks, substrate.blocks, first.ends, strict=True
    ):
        assert (block.name, block.bias, block.upward) == (old.name, old.bias, old.upward)
        assert np.array_equal(block.sources, first.layers[source])
        assert np.array_equal(block.targets, first.layers[target])


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([0, 100, 200], "run from 0 to 200"),
        ([0, 1, 2], "run from 0 to 2"),
        ([-1e-3, 0, 1e-3], "run from -0.001 to 0.001"),
        ([1000, 1001, 1002], "run from 1000 to 1002"),
        ([[-1, 0], [1, 640]], "run from -1 to 640"),
        ([[-1, 0], [1, 1e-3]], "no layer's y coordinates span more than 0.001"),
    ],
)
def test_coordinates_in_other_units_are_refused(nodes, cause):
    for ends in ((nodes, grid(3)), (grid(3), nodes)):
        with pytest.raises(harness.BadInput, match=f"{cause}.*rescale each axis"):
            Substrate([Block("main", *ends)]).check_scale()


def test_one_small_layer_is_allowed_but_not_a_small_substrate():
    small = [-0.1, 0, 0.1]
    Substrate([Block("main", small, grid(3))]).check_scale()
    with pytest.raises(harness.BadInput, match=r"no layer's x coordinates span more than 0\.2"):
        Substrate([Block("main", small, small)]).check_scale()


@pytest.mark.parametrize(
    "nodes", [grid(5, 5), grid(1, 7), [0, 0.5, 1], [[0, 1]], harness.lattice()]
)
def test_coordinates_of_unit_scale_stand_as_given(nodes):
    substrate = Substrate([Block("main", nodes, nodes)])
    substrate.check_scale()
    assert np.array_equal(substrate.blocks[0].sources.ravel(), np.ravel(nodes))
