"""Our optimisers beside evosax's, on one core. It needs the `peers` extra."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil
from measuring import cpu_seconds, figure, print_header, print_row

import harness

# Anything else is our default, which evosax is given too.
SETTINGS: dict[str, dict[str, float]] = {"snes": {"sigma": 1.0}, "open-es": {}, "ga": {}}
POPULATION = 100
GENES = (10_000, 100_000, 1_000_000)
TEST_GENES, GENERATIONS, SEEDS = 100, 300, 11
Cost = Callable[[Any], harness.Array]


class Ours:
    def __init__(self, name: str, start: harness.Array, seed: int) -> None:
        substrate = harness.Substrate([harness.Block("unused", [0], [0])])
        setup = harness.Setup(substrate, POPULATION, GENERATIONS, np.random.default_rng(seed))
        self.search: Any = harness.make_optimizer(name, start, setup, **SETTINGS[name])

    def generation(self, cost: Cost) -> harness.Array:
        costs = cost(self.search.ask())
        self.search.tell(-costs)
        return costs

    def mean(self) -> harness.Array | None:
        return self.search.recommend()


class Evosax:
    """Its jitted `ask` and `tell`, with our settings."""

    def __init__(self, name: str, start: harness.Array, settings: Any) -> None:
        import jax
        import optax
        from evosax import algorithms

        def falling(first: float) -> Any:
            return optax.exponential_decay(first, GENERATIONS, settings.decay)

        self.random, self.start = jax.random, jax.numpy.asarray(start, np.float32)
        if name == "snes":
            self.search = algorithms.SNES(POPULATION, self.start)
        elif name == "open-es":
            adam = optax.adam(falling(settings.learning_rate * settings.sigma))
            self.search = algorithms.Open_ES(
                POPULATION, self.start, optimizer=adam, std_schedule=falling(settings.sigma)
            )
        else:
            self.search = algorithms.SimpleGA(POPULATION, self.start, falling(settings.sigma))
            self.search.elite_ratio = settings.parents
        self.params, self.has_mean = self.search.default_params, name != "ga"
        if name == "snes":
            self.params = self.params.replace(std_init=settings.sigma)

    def begin(self, seed: int) -> "Evosax":
        first, *keys = self.random.split(self.random.key(seed), GENERATIONS + 1)
        self.keys = iter(keys)
        if self.has_mean:
            self.state = self.search.init(first, self.start, self.params)
        else:
            parents = np.tile(self.start, (POPULATION, 1))
            self.state = self.search.init(first, parents, np.zeros(POPULATION), self.params)
        return self

    def generation(self, cost: Cost) -> harness.Array:
        key = next(self.keys)
        batch, state = self.search.ask(key, self.state, self.params)
        costs = cost(batch)
        self.state, metrics = self.search.tell(key, batch, costs, state, self.params)
        metrics["best_fitness"].block_until_ready()
        return costs

    def mean(self) -> harness.Array | None:
        return np.asarray(self.state.mean) if self.has_mean else None


def speeds(name: str, genes: int) -> list[float]:
    """The least CPU nanoseconds a gene, ours and theirs, in turns after one to warm up."""
    costs = np.random.default_rng(0).random(POPULATION, np.float32)
    ours = Ours(name, np.zeros(genes), 0)
    sides = ours, Evosax(name, np.zeros(genes), ours.search.params).begin(0)
    turns = [
        [cpu_seconds(lambda side=side: side.generation(lambda _: costs)) for side in sides]
        for _ in range(3 + 200_000 // genes)
    ]
    return list(np.min(turns[1:], axis=0) * 1e9 / (POPULATION * genes))


def final_cost(side: Ours | Evosax, cost: Cost) -> float:
    """That of the distribution's mean, or else of the last batch's best."""
    costs = [side.generation(cost) for _ in range(GENERATIONS)][-1]
    return float(costs.min() if (mean := side.mean()) is None else cost(mean))


def ellipsoid(condition: float) -> Cost:
    scales = condition ** np.linspace(0, 1, TEST_GENES)
    return lambda vectors: np.asarray(vectors, np.float64) ** 2 @ scales


def main() -> None:
    # Before JAX starts, as it counts the cores that it may use.
    os.environ["JAX_PLATFORMS"] = "cpu"
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[-1:])
    print_header("Optimiser", "Genes", "Ours, ns a gene", "evosax, ns a gene", "Gain")
    for name in SETTINGS:
        for genes in GENES:
            ours, theirs = speeds(name, genes)
            gain = f"{theirs / ours:.1f}×"
            print_row(f"`{name}`", f"{genes:,}", figure(ours), figure(theirs), gain)

    print_header("Optimiser", "Function", "At the start", "Ours", "evosax")
    start = np.ones(TEST_GENES)
    for name in SETTINGS:
        peer = Evosax(name, start, Ours(name, start, 0).search.params)
        for function, cost in (("sphere", ellipsoid(1)), ("ellipsoid", ellipsoid(1e6))):
            finals = [
                [final_cost(side, cost) for side in (Ours(name, start, seed), peer.begin(seed))]
                for seed in range(SEEDS)
            ]
            ranges = np.percentile(finals, [50, 0, 100], axis=0).T
            cells = ["{} ({}–{})".format(*map(figure, each)) for each in ranges]
            print_row(f"`{name}`", function, figure(cost(start)), *cells)


if __name__ == "__main__":
    main()
