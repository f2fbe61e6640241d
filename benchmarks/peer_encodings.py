"""neat-python and DEAP, with float32 NumPy. Each takes over a population of ours, gene for gene."""

import sys
from abc import ABC, abstractmethod
from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from deap import base, tools
from peer_tasks import numpy_scorer

import harness
from harness import Array, Genome

sys.path.append(str(Path(__file__).parents[1] / "examples" / "neat-python"))
import harness_neat_python as example

CACHED_VALUES = 32_768


def express(raw: Array) -> Array:
    """`harness.express` in place, in half the passes, on pieces that stay in the cache."""
    flat = raw.reshape(-1)
    for start in range(0, flat.size, CACHED_VALUES):
        part = flat[start : start + CACHED_VALUES]
        part -= part.clip(-0.3, 0.3)
        part *= 3 / 2.7
        part.clip(-3, 3, out=part)
    return raw


class Peer(ABC):
    """Evolves networks for a task with one block."""

    def __init__(self, task: harness.Task, genomes: list[Genome], settings: dict[str, Any]) -> None:
        self.task, self.score, self.rng = task, numpy_scorer(task), np.random.default_rng(0)
        self.adopt(genomes, settings)

    @abstractmethod
    def adopt(self, genomes: list[Genome], settings: dict[str, Any]) -> None: ...

    @abstractmethod
    def develop(self) -> Array: ...

    @abstractmethod
    def generation(self) -> None: ...

    @abstractmethod
    def genome_size(self) -> float: ...


class NeatPython(Peer):
    """The example plugin's NEAT and CPPN evaluator, outside the engine."""

    encoding: Any

    def adopt(self, genomes: list[Genome], settings: dict[str, Any]) -> None:
        self.encoding = harness.make_encoding(
            example.NeatPython, self.task, len(genomes), **settings
        )
        neat, features = self.encoding.neat, self.task.substrate.n_features
        config = neat.config.genome_config
        markings: dict[tuple[int, int], int] = defaultdict(count(1).__next__)

        def key(node_id: int) -> int:
            return -1 - node_id if node_id < features else node_id - features

        for theirs, ours in zip(neat.population.values(), genomes, strict=True):
            theirs.nodes, theirs.connections = {}, {}
            for node in ours["nodes"]:
                gene = theirs.nodes[key(node["id"])] = theirs.create_node(config, key(node["id"]))
                gene.activation, gene.bias = node["kind"], node["bias"]
            for link in ours["links"]:
                ends = key(link["source"]), key(link["target"])
                gene = theirs.connections[ends] = config.connection_gene_type(ends, markings[ends])
                gene.weight, gene.enabled = link["weight"], link["enabled"]
        neat.reproduction.innovation_tracker.global_counter = len(markings)
        self.encoding._next_node = 1 + max(max(each.nodes) for each in neat.population.values())
        self._speciate(neat)

    @staticmethod
    def _speciate(neat: Any) -> None:
        """Each species costs it a distance to every genome, so it starts with few."""
        settings = neat.config.species_set_config
        for threshold in np.geomspace(8, 0.5, 13):
            settings.compatibility_threshold = float(threshold)
            neat.species.species.clear()
            neat.species.speciate(neat.config, neat.population, 0)
            if len(neat.species.species) >= 3:
                return

    def develop(self) -> Array:
        cppns = [self.encoding._read(genome) for genome in self.encoding._genomes()]
        substrate, features = self.task.substrate, self.task.substrate.n_features
        rows = features + 1 + max(len(cppn.nodes) for cppn in cppns)
        values = np.empty((rows, substrate.size), np.float32)
        values[:features], values[features] = substrate.columns, 1
        raw = np.empty((len(cppns), substrate.size), np.float32)
        for index, cppn in enumerate(cppns):
            raw[index] = example.run_cppn(cppn, 0, values, features)
        return express(raw)

    def generation(self) -> None:
        self.encoding.tell(self.score(self.develop(), self.rng))

    def genome_size(self) -> float:
        return float(np.mean([len(genome.nodes) - 1 for genome in self.encoding._genomes()]))


class Individual:
    """Float32 rows of a, b, alpha and sigma. A clone shares them, and a mutation replaces them."""

    __slots__ = ("fitness", "wavelets")

    def __init__(self, wavelets: Array, fitness: float = 0) -> None:
        self.wavelets, self.fitness = wavelets, fitness


class Deap(Peer):
    """Develops one genome at a time."""

    def adopt(self, genomes: list[Genome], settings: dict[str, Any]) -> None:
        rows = [
            [[*each["a"], *each["b"], each["alpha"], each["sigma"]] for each in genome["blocks"][0]]
            for genome in genomes
        ]
        self.population = [Individual(np.array(wavelets, np.float32)) for wavelets in rows]
        columns = self.task.substrate.columns
        self.features = np.vstack([columns, np.ones_like(columns[:1])])
        self.toolbox = base.Toolbox()
        self.toolbox.register("select", tools.selTournament, tournsize=3)
        self.toolbox.register("clone", lambda parent: Individual(parent.wavelets))
        self.toolbox.register("mutate", self.mutate)

    def mutate(self, child: Individual) -> Individual:
        rng, wavelets = self.rng, child.wavelets
        if rng.random() < 0.1:
            new = rng.standard_normal((1, wavelets.shape[1]), np.float32)
            child.wavelets = np.concatenate([wavelets, 0.1 * new])
        elif len(chosen := (rng.random(len(wavelets)) < 0.3).nonzero()[0]):
            child.wavelets = wavelets.copy()
            steps = rng.standard_normal((len(chosen), wavelets.shape[1]), np.float32)
            child.wavelets[chosen] += 0.1 * steps
        return child

    @staticmethod
    def sample(wavelets: Array, features: Array) -> Array:
        """Each wavelet at each connection, less its factor of -alpha."""
        half = len(features)
        u, v = wavelets[:, :half] @ features, wavelets[:, half:-2] @ features
        v *= v
        v += u * u
        v *= -0.5 / (np.square(wavelets[:, -1:]) + 1e-30)
        np.maximum(v, -60, out=v)  # denormal results would be slow
        u *= 2 * np.pi
        np.sin(u, out=u)
        u *= np.exp(v, out=v)
        return np.asarray(u)

    def develop(self) -> Array:
        raw = np.empty((len(self.population), self.task.substrate.size), np.float32)
        for row, individual in zip(raw, self.population, strict=True):
            wavelets = individual.wavelets
            factors, step = -wavelets[:, -2], 2 * CACHED_VALUES // len(wavelets)
            for start in range(0, len(row), step):
                span = slice(start, start + step)
                np.dot(factors, self.sample(wavelets, self.features[:, span]), out=row[span])
        return express(raw)

    def generation(self) -> None:
        fitness, toolbox = self.score(self.develop(), self.rng), self.toolbox
        for individual, value in zip(self.population, fitness.tolist(), strict=True):
            individual.fitness = value
        parents = toolbox.select(self.population, len(fitness) - 1)
        children = [toolbox.mutate(toolbox.clone(parent)) for parent in parents]
        self.population = [self.population[int(fitness.argmax())], *children]

    def genome_size(self) -> float:
        return float(np.mean([len(individual.wavelets) for individual in self.population]))


class BatchedDeap(Deap):
    """Develops many genomes in each NumPy call, which pays on a small substrate."""

    def develop(self) -> Array:
        raw = np.empty((len(self.population), self.task.substrate.size), np.float32)
        step = max(1, 2 * CACHED_VALUES // (raw.shape[1] * len(self.population[0].wavelets)))
        for start in range(0, len(raw), step):
            group = [individual.wavelets for individual in self.population[start : start + step]]
            wavelets = np.concatenate(group)
            owners = np.arange(len(group)).repeat([len(each) for each in group])
            factors = np.zeros((len(group), len(wavelets)), np.float32)
            factors[owners, np.arange(len(wavelets))] = -wavelets[:, -2]
            np.dot(factors, self.sample(wavelets, self.features), out=raw[start : start + step])
        return express(raw)
