"""HyperNEAT on neat-python: the library evolves the CPPNs, and NumPy evaluates them."""

from collections.abc import Callable
from configparser import ConfigParser
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple, get_args

import neat  # type: ignore[import-untyped]
import numpy as np
from pydantic import Field

import harness
from harness import Array

GAIN = 4.924273
THRESHOLD_FACTOR, THRESHOLD_RANGE = 1.05, (0.05, 10.0)
LARGEST_FITNESS = 1e300  # so that a species' sum is finite
CACHED_WEIGHTS = 16_384  # expressed at a time, so that the temporaries stay in the cache


def gauss(x: Array) -> None:
    np.square(x, out=x)
    np.minimum(x, 120, out=x)  # denormal results would be slow
    x *= -0.5
    np.exp(x, out=x)
    x *= (2 * np.pi) ** -0.5


def sigmoid(x: Array) -> None:
    x *= 0.5
    np.tanh(x, out=x)
    x += 1
    x *= 0.5


Activation = Literal["sin", "clip", "linear", "gauss", "sigmoid", "abs"]
# Each works in place.
ACTIVATIONS: dict[str, Callable[[Array], object]] = {
    "sin": lambda x: np.sin(x, out=x),
    "clip": lambda x: x.clip(-1, 1, out=x),
    "linear": lambda x: x,
    "gauss": gauss,
    "sigmoid": sigmoid,
    "abs": lambda x: np.abs(x, out=x),
}


class Cppn(NamedTuple):
    """By neat-python's keys: inputs count down from -1, and outputs up from 0."""

    nodes: dict[int, tuple[str, float]]  # activation, bias
    links: list[tuple[int, int, float]]  # source, target, weight; enabled ones only


def run_cppn(cppn: Cppn, output: int, values: Array, features: int) -> Array:
    """One output's values. `values` has a row for each feature, one of ones, and one a node."""
    incoming: dict[int, list[tuple[int, float]]] = {key: [] for key in cppn.nodes}
    for source, target, weight in cppn.links:
        incoming[target].append((source, weight))
    rows = {-1 - feature: feature for feature in range(features)}
    pending = [output]
    while pending:
        key = pending[-1]
        if missing := [source for source, _ in incoming[key] if source not in rows]:
            pending += missing
        elif pending.pop() not in rows:
            row = len(rows) + 1
            activation, bias = cppn.nodes[key]
            coefficients = [0.0] * row
            coefficients[features] = bias
            for source, weight in incoming[key]:
                coefficients[rows[source]] = GAIN * weight
            # One product over the rows in use is quicker than a NumPy call for each link.
            first = min([features, *(rows[source] for source, _ in incoming[key])])
            out = values[row]
            np.dot(np.array(coefficients[first:], np.float32), values[first:row], out=out)
            ACTIVATIONS[activation](out)
            rows[key] = row
    return np.asarray(values[rows[output]])


def develop_all(cppns: list[Cppn], substrate: harness.Substrate) -> Array:
    """The networks, `(len(cppns), substrate.size)`."""
    features = substrate.n_features
    weights = np.empty((len(cppns), substrate.size), np.float32)
    rows = features + 1 + max(len(cppn.nodes) for cppn in cppns)
    for output, span in enumerate(substrate.slices):
        values = np.empty((rows, span.stop - span.start), np.float32)
        values[:features], values[features] = substrate.columns[:, span], 1
        for index, cppn in enumerate(cppns):
            weights[index, span] = run_cppn(cppn, output, values, features)
    flat = weights.reshape(-1)
    for start in range(0, flat.size, CACHED_WEIGHTS):
        part = flat[start : start + CACHED_WEIGHTS]
        part[:] = harness.express(part, max_weight=substrate.max_weight)
    return weights


class ExactReproduction(neat.DefaultReproduction):  # type: ignore[misc]
    """The library raises if rounding up many small species overshoots the population."""

    @staticmethod
    def compute_spawn(fitness: Any, sizes: Any, population: int, least: int) -> list[int]:
        counts: list[int] = neat.DefaultReproduction.compute_spawn(
            fitness, sizes, population, least
        )
        for _ in range(sum(counts) - population):
            counts[counts.index(max(counts))] -= 1
        return counts


class NeatPythonParams(harness.Params):
    add_node: float = Field(0.03, ge=0, le=1, description="The chance that a child gains a node.")
    add_link: float = Field(0.1, ge=0, le=1, description="The chance that it tries a new link.")
    activations: tuple[Activation, ...] = Field(
        get_args(Activation), min_length=1, description="The functions that a node may have."
    )
    target_species: int = Field(
        8, ge=1, le=1000, description="The number of species towards which the threshold moves."
    )


def _number(name: str, mean: float, sd: float, limit: float, **rates: float) -> dict[str, float]:
    """The settings of one of a gene's numbers. It never changes unless `rates` say so."""
    settings = {"init_mean": mean, "init_stdev": sd, "min_value": -limit, "max_value": limit}
    settings |= {"mutate_rate": 0, "mutate_power": 0, "replace_rate": 0} | rates
    return {f"{name}_{key}": value for key, value in settings.items()}


def make_config(params: NeatPythonParams, setup: harness.Setup) -> neat.Config:
    """The settings nearest to the `paper` preset of `hyperneat`."""
    sections: dict[str, dict[str, Any]] = {
        "NEAT": {
            "pop_size": setup.population,
            "fitness_criterion": "max",
            "fitness_threshold": 0,
            "no_fitness_termination": True,
            "reset_on_extinction": False,
        },
        "DefaultGenome": {
            "num_inputs": setup.substrate.n_features,
            "num_outputs": len(setup.substrate.blocks),
            "num_hidden": 0,
            "feed_forward": True,
            "initial_connection": "full_direct",
            "single_structural_mutation": True,
            "structural_mutation_surer": False,
            "node_add_prob": params.add_node,
            "conn_add_prob": params.add_link * (1 - params.add_node),
            "node_delete_prob": 0,
            "conn_delete_prob": 0,
            "compatibility_disjoint_coefficient": 1.0,
            "compatibility_weight_coefficient": 0.4,
            "activation_default": "random",
            "activation_options": " ".join(params.activations),
            "activation_mutate_rate": 0.2,
            "aggregation_default": "sum",
            "aggregation_options": "sum",
            "aggregation_mutate_rate": 0,
            "enabled_default": True,
            "enabled_mutate_rate": 0,
            "enabled_rate_to_true_add": 0.02,  # then a coin is tossed
            # A step with 0.8, unless the weight is replaced, with 0.1.
            **_number("weight", 0, 1.5, 3, mutate_rate=0.72, mutate_power=1.5, replace_rate=0.1),
            **_number("bias", 0, 0, 3, mutate_rate=0.2, mutate_power=0.5),
            **_number("response", GAIN, 0, GAIN),
        },
        "DefaultSpeciesSet": {"compatibility_threshold": 2.0},
        "DefaultStagnation": {
            "species_fitness_func": "max",
            "max_stagnation": 15,
            "species_elitism": 1,
        },
        # A lone genome that was kept would never change.
        "ExactReproduction": {"elitism": int(setup.population > 1), "survival_threshold": 0.2},
    }
    parser = ConfigParser()
    parser.read_dict(sections)
    with TemporaryDirectory() as folder:  # the library reads its settings from a file only
        path = Path(folder, "neat.ini")
        with path.open("w", encoding="utf-8") as file:
            parser.write(file)
        kinds = neat.DefaultGenome, ExactReproduction, neat.DefaultSpeciesSet
        return neat.Config(*kinds, neat.DefaultStagnation, path)


class NeatPython(harness.Encoding):
    """HyperNEAT with neat-python's NEAT, set as near to the `paper` preset as it allows."""

    Params = NeatPythonParams

    def __init__(self, params: NeatPythonParams, setup: harness.Setup) -> None:
        self._substrate = setup.substrate
        # Each species keeps its best, so too many would leave no room for children.
        self._target_species = min(params.target_species, max(setup.population // 5, 1))
        self._next_node = len(setup.substrate.blocks)
        self._random = harness.OwnRandom(setup.rng)
        with self._random:
            self.neat = neat.Population(make_config(params, setup))

    def _genomes(self) -> list[Any]:
        return list(self.neat.population.values())

    @staticmethod
    def _read(genome: Any) -> Cppn:
        nodes = {key: (node.activation, node.bias) for key, node in genome.nodes.items()}
        links = [(*key, link.weight) for key, link in genome.connections.items() if link.enabled]
        return Cppn(nodes, links)

    def ask(self) -> Array:
        return develop_all([self._read(genome) for genome in self._genomes()], self._substrate)

    def tell(self, fitness: Array) -> None:
        finite = np.isfinite(fitness)
        bounded = np.clip(np.asarray(fitness, np.float64), -LARGEST_FITNESS, LARGEST_FITNESS)
        if finite.any():
            bounded[~finite] = np.nextafter(bounded[finite].min(), -np.inf)
        for genome, value in zip(self._genomes(), bounded.tolist(), strict=True):
            genome.fitness = value

        # Pickling advances the library's counter of nodes, which would change the run.
        config = self.neat.config
        config.genome_config.node_indexer = count(self._next_node)
        with self._random:
            self.neat.run(lambda genomes, config: None, 1)
        self._next_node = next(config.genome_config.node_indexer)
        self.neat.reproduction.ancestors.clear()  # or else it grows for ever

        excess = np.sign(len(self.neat.species.species) - self._target_species)
        threshold = config.species_set_config.compatibility_threshold * THRESHOLD_FACTOR**excess
        config.species_set_config.compatibility_threshold = float(
            np.clip(threshold, *THRESHOLD_RANGE)
        )

    def describe(self, index: int) -> dict[str, float]:
        nodes, links = self._genomes()[index].size()
        return {
            "hidden_nodes": nodes - len(self._substrate.blocks),
            "parameters": nodes + links,
            "links": links,
            "species": len(self.neat.species.species),
        }

    def export(self, index: int) -> harness.Genome:
        """In the format of `hyperneat`, where ids count up from the first input."""
        cppn, features = self._read(self._genomes()[index]), self._substrate.n_features

        def to_id(key: int) -> int:
            return -1 - key if key < 0 else features + key

        return {
            "format": 1,
            "features": features,
            "outputs": [block.name for block in self._substrate.blocks],
            "gain": GAIN,
            "bias_input": 0.0,
            "expression_threshold": 0.3,
            "expression_full": 3.0,
            "nodes": [
                {"id": to_id(key), "kind": kind, "bias": bias}
                for key, (kind, bias) in cppn.nodes.items()
            ],
            "links": [
                {"source": to_id(source), "target": to_id(target), "weight": w, "enabled": True}
                for source, target, w in cppn.links
            ],
        }

    @classmethod
    def develop(cls, params: Any, genome: harness.Genome, substrate: harness.Substrate) -> Array:
        features: int = genome["features"]
        if (features, len(genome["outputs"])) != (substrate.n_features, len(substrate.blocks)):
            raise harness.Unsupported("this CPPN is for other numbers of features or blocks")

        def to_key(node_id: int) -> int:
            return -1 - node_id if node_id < features else node_id - features

        nodes = {to_key(node["id"]): (node["kind"], node["bias"]) for node in genome["nodes"]}
        links = [
            (to_key(link["source"]), to_key(link["target"]), link["weight"])
            for link in genome["links"]
        ]
        return develop_all([Cppn(nodes, links)], substrate).ravel()


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"neat-python": NeatPython}
