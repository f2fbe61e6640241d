"""What holds of every generation, whatever the parameters and the fitness."""

from graphlib import TopologicalSorter
from itertools import combinations

import numpy as np
import pytest
from harness_plugins.encodings.hyperneat import harness_encodings
from harness_plugins.encodings.hyperneat.species import hold_tournaments
from hypothesis import given, settings
from hypothesis import strategies as st

import harness

FITNESS = {
    "random": lambda rng, n: rng.random(n),
    "flat": lambda rng, n: np.ones(n),
    "zero": lambda rng, n: np.zeros(n),
    "negative": lambda rng, n: -100 * rng.random(n),
    "failed": lambda rng, n: np.full(n, -np.inf),
    "some failed": lambda rng, n: np.where(rng.random(n) < 0.5, -np.inf, rng.normal(size=n)),
    "huge": lambda rng, n: 1.7e308 * rng.uniform(-1, 1, n),
}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def start(name="hyperneat", population=30, seed=0, blocks=1, **params):
    nodes = harness.grid(4)
    substrate = harness.Substrate([harness.Block(str(i), nodes, nodes) for i in range(blocks)])
    cls = harness_encodings()[name]
    setup = harness.Setup(substrate, population, 100, np.random.default_rng(seed))
    return cls(cls.Params(**params), setup)


def step(encoding, fitness=lambda batch: np.ones(len(batch))):
    """Breed once, and return the new generation's genomes."""
    batch = encoding.ask()
    encoding.tell(fitness(batch))
    return [encoding.export(index) for index in range(len(batch))]


def ends(genome):
    return [(link["source"], link["target"]) for link in genome["links"]]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    name=st.sampled_from(["hyperneat", "product-hyperneat", "rbf-hyperneat", "wavelet-hyperneat"]),
    population=st.sampled_from([1, 2, 3, 17]),
    blocks=st.integers(1, 3),
    seed=st.integers(0, 1000),
    fitness=st.sampled_from(sorted(FITNESS)),
    preset=st.sampled_from(["paper", "canonical"]),
    crossover=st.sampled_from(["fitter", "union"]),
    max_hidden=st.sampled_from([0, 1, 4, 12]),
    rate=st.sampled_from([0.3, 1.0]),
)
def test_genomes_stay_sound(name, population, blocks, seed, fitness, rate, **params):
    params |= {"add_node": rate, "add_link": rate}
    if name != "hyperneat":
        params["add_special"] = rate / 2
    encoding, rng = start(name, population, seed, blocks, **params), np.random.default_rng(seed)
    for _ in range(20):
        genomes = step(encoding, lambda batch: FITNESS[fitness](rng, len(batch)))
        assert encoding.ask().shape == (population, 16 * blocks)
        assert np.abs(encoding.ask()).max() <= 3
        for genome in genomes:
            ids = [node["id"] for node in genome["nodes"]]
            assert ids == sorted(set(ids))
            assert len(ids) - blocks <= params["max_hidden"]
            assert ends(genome) == sorted(set(ends(genome)), key=lambda pair: pair[::-1])
            graph = TopologicalSorter()
            for source, target in ends(genome):
                assert target in ids and (source in ids or source < ids[0])
                graph.add(target, source)
            graph.prepare()  # raises on a cycle


@pytest.mark.parametrize("fitness", FITNESS)
@pytest.mark.parametrize("threshold", [0.0, 3.0])
def test_the_population_keeps_its_size_however_many_species(fitness, threshold):
    encoding = start(population=101, species_threshold=threshold, threshold_step=0, stagnation=2)
    rng, most = np.random.default_rng(0), 0
    for _ in range(40):
        assert len(encoding.ask()) == 101
        most = max(most, encoding.describe(0)["species"])
        encoding.tell(FITNESS[fitness](rng, 101))
    assert threshold or most == 101


def test_a_marking_stands_for_one_split_of_one_generation():
    encoding, known, shared = start(add_node=0.5, add_link=0), {2}, 0
    for _ in range(15):
        origins = {}
        for genome in step(encoding):
            for node in {node["id"] for node in genome["nodes"]} - known:
                origin = sorted(pair for pair in ends(genome) if node in pair)
                shared += node in origins
                assert node > max(known) and origins.setdefault(node, origin) == origin
        splits = [
            frozenset(end for pair in pairs for end in pair) - {node}
            for node, pairs in origins.items()
        ]
        assert len(set(splits)) == len(splits)
        known |= origins.keys()
    assert shared


@pytest.mark.parametrize("preset", ["paper", "canonical"])
@pytest.mark.parametrize("population", [2, 10, 100])
def test_the_champion_is_kept(preset, population):
    encoding, best = start(population=population, preset=preset), []
    for _ in range(60):
        fitness = -((encoding.ask() - np.linspace(-2, 3, 16)) ** 2).sum(axis=1)
        best.append(fitness.max())
        encoding.tell(fitness)
    assert best == sorted(best) and best[-1] > best[0]


def test_genomes_grow_without_a_cap():
    encoding = start(population=1, add_node=1.0)
    for _ in range(600):
        encoding.tell(np.ones(len(encoding.ask())))
    assert encoding.describe(0)["hidden_nodes"] == 600


def test_every_legal_link_is_found_and_then_values_change():
    encoding = start(population=1, blocks=4, add_node=0, add_link=1.0)
    genomes = [step(encoding)[0] for _ in range(7)]
    assert [len(genome["links"]) for genome in genomes] == [9, 10, 11, 12, 13, 14, 14]
    assert genomes[-1]["links"] != genomes[-2]["links"]


@pytest.mark.parametrize(("split", "old", "out"), [("disable", 1, 1), ("halve", 0.5, 0.25)])
def test_a_split_sets_the_weights(split, old, out):
    encoding = start(population=1, add_node=1.0, split=split)
    before = encoding.export(0)["links"]
    [after] = step(encoding)
    links = dict(zip(ends(after), after["links"], strict=True))
    [source] = [source for source, target in links if target == 3]
    weight = before[source]["weight"]
    assert links[source, 2]["enabled"] == (split == "halve")
    weights = [links[pair]["weight"] for pair in [(source, 2), (source, 3), (3, 2)]]
    assert weights == [old * weight, 1, out * weight]


def test_only_young_links_change_without_the_chance_to():
    params = {"add_node": 0, "add_link": 0, "change_values": 1.0, "perturb_weight": 0}
    encoding = start(population=1, preset="canonical", weight_limit=1000, **params)
    links = [encoding.export(0)["links"]] + [step(encoding)[0]["links"] for _ in range(25)]
    assert [age for age in range(1, 26) if links[age] != links[age - 1]] == list(range(1, 18))


def test_crossover_takes_matching_genes_from_either_parent():
    params = {"add_node": 0, "add_link": 0, "change_values": 0, "species_threshold": 1000}
    encoding = start(population=400, survival=0.005, tournament=1, **params)
    parents = [[link["weight"] for link in encoding.export(i)["links"]] for i in (0, 1)]
    children = step(encoding, lambda batch: -np.arange(400.0))
    weights = {tuple(link["weight"] for link in child["links"]) for child in children}
    assert weights == {(one[0], other[1]) for one in parents for other in parents}


def test_species_follow_the_distance():
    encoding = start(add_node=0.3, add_link=0.5)
    for _ in range(10):
        genomes = step(encoding)
    fresh = start(species_threshold=4.0).species
    fresh.assign(encoding.cppns.genomes)
    weights = [
        dict(zip(ends(g), (link["weight"] for link in g["links"]), strict=True)) for g in genomes
    ]

    def distance(one, other):
        differences = [abs(one[key] - other[key]) for key in one.keys() & other.keys()]
        return len(one.keys() ^ other.keys()) + 0.4 * np.mean(differences)

    founders = []
    for genome, label in zip(weights, fresh.labels, strict=True):
        fits = [distance(genome, founder) <= 4 for founder in founders]
        assert label == [*fits, True].index(True)
        founders += [] if any(fits) else [genome]
    assert 1 < len(founders) < 30


def test_tournaments_are_among_distinct_entrants():
    ranks = hold_tournaments(np.full(20_000, 6), 3, np.random.default_rng(0))
    exact = np.bincount([min(entrants) for entrants in combinations(range(6), 3)]) / 20
    assert np.bincount(ranks.ravel()) / ranks.size == pytest.approx(exact, abs=0.01)
