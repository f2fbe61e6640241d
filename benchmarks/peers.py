"""Times whole generations of ours and of the peers, side by side on one core.

Run `python benchmarks/peers.py`. It prints the first tables of docs/performance.md.
Our side is the engine's whole step, checks and champion's test included. A peer's is a bare loop.
"""

import argparse
import random
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from agreement import check_peer, check_robots
from gait import print_gait
from measuring import cpu_seconds, figure, print_header, print_row
from peer_encodings import BatchedDeap, Deap, NeatPython, Peer
from peer_tasks import NumpyLineFollowing
from threadpoolctl import threadpool_info, threadpool_limits

import harness
from harness import Array
from harness.engine import machine
from harness.engine.evolution import Evolution

SEEDS, ROUNDS, GENERATIONS_IN_ROUND = 3, 2, 3
MOST_GENERATIONS = 5000
FRACTURE = {"add_link": 0.3, "activations": ["sin", "linear", "gauss", "sigmoid", "abs"]}
GENOME_SIZES = {"hyperneat": ("hidden_nodes", 2, 11), "wavelet": ("wavelets", 5, 30)}
TASKS: dict[str, tuple[str, dict[str, Any], int]] = {
    "noise": ("target-weights-noise", {"noise": 0.5}, 500),
    "bisection": ("target-weights-bisection", {"splits": 6}, 500),
    "visual": ("visual-discrimination", {"variant": "hardened"}, 100),
}
LINE_POPULATION = 100


class Match(NamedTuple):
    encoding: str
    task: str
    peer: type[Peer]


MATCHES = [
    Match("hyperneat", "noise", NeatPython),
    Match("hyperneat", "bisection", NeatPython),
    Match("hyperneat", "visual", NeatPython),
    Match("wavelet", "noise", Deap),
    Match("wavelet", "noise", BatchedDeap),
    Match("wavelet", "visual", Deap),
]
PEER_NAMES = {NeatPython: "neat-python", Deap: "DEAP", BatchedDeap: "DEAP, batched"}


def start(name: str, task: harness.Task, population: int, seed: int, **settings: Any) -> Evolution:
    encoding = harness.make_encoding(name, task, population, MOST_GENERATIONS, seed, **settings)
    return Evolution(encoding, population, MOST_GENERATIONS, seed)


def mean_size(ours: Evolution, metric: str, every: int = 1) -> float:
    genomes = range(0, ours.population, every)
    return float(np.mean([ours.encoding.describe(index)[metric] for index in genomes]))


def in_turns(*generations: Callable[[], object]) -> Array:
    """Each one's median milliseconds. They take turns, so that all meet the same load."""
    seconds: list[list[float]] = [[] for _ in generations]
    for _ in range(ROUNDS):
        for times, generation in zip(seconds, generations, strict=True):
            times += [cpu_seconds(generation) for _ in range(GENERATIONS_IN_ROUND)]
    return np.asarray(np.median(seconds, axis=1) * 1e3)


def play(match: Match, seed: int) -> list[list[float]]:
    """At each genome size: our mean size and the peer's, then our time and the peer's."""
    name, params, population = TASKS[match.task]
    task = harness.make_task(name, seed, **params)
    settings = FRACTURE if match.encoding == "hyperneat" and task.target is not None else {}
    ours = start(match.encoding, task, population, seed, **settings)
    metric, *sizes = GENOME_SIZES[match.encoding]
    random.seed(seed)  # DEAP draws from it
    stages = []
    for size in sizes:
        while mean_size(ours, metric, population // 20) < size and not ours.has_ended:
            ours.step(task)
        weights = ours.encoding.ask()
        genomes: list[Any] = [ours.encoding.export(index) for index in range(population)]
        peer = match.peer(task, genomes, settings)
        check_peer(peer, weights)
        before = mean_size(ours, metric)
        times = in_turns(partial(ours.step, task), peer.generation)
        after = mean_size(ours, metric), peer.genome_size()
        stages.append([*((before + each) / 2 for each in after), *times])
    return stages


def print_encodings() -> None:
    sizes = "Hidden nodes or wavelets: ours, peer's"
    print_header("Work", "Peer", sizes, "Ours, ms", "Peer, ms", "Gain")
    for match in MATCHES:
        for stage in np.swapaxes([play(match, seed) for seed in range(SEEDS)], 0, 1):
            our_size, their_size, ours, theirs = np.median(stage, axis=0)
            print_row(
                f"`{match.encoding}`, {match.task}, population {TASKS[match.task][-1]}",
                PEER_NAMES[match.peer],
                f"{our_size:.1f}, {their_size:.1f}",
                figure(ours),
                figure(theirs),
                f"{theirs / ours:.1f}×",
            )


def print_line() -> None:
    """Both sides run our wavelets in our engine and drive every robot, changed or not."""
    print_header("Line following", "Ours, ms a trial", "NumPy, ms a trial", "Gain")
    for variant in ("original", "hardened"):
        tasks: list[Any] = [
            harness.make_task(kind, variant=variant)
            for kind in ("line-following", NumpyLineFollowing)
        ]
        check_robots(*tasks)
        tasks[1].preview = tasks[0].preview  # or the peer would pay a whole drive for the champion
        runs = [start("wavelet", task, LINE_POPULATION, 0) for task in tasks]
        for task, run in zip(tasks, runs, strict=True):
            task.memoize = False
            for _ in range(20):  # until the robots drive
                run.step(tasks[0])
        steps = [partial(run.step, task) for task, run in zip(tasks, runs, strict=True)]
        ours, theirs = in_turns(*steps) / LINE_POPULATION
        print_row(
            f"`{variant}`",
            figure(ours),
            figure(theirs),
            f"{theirs / ours:.1f}×",
        )


def main() -> None:
    parts = {"encodings": print_encodings, "line": print_line, "gait": print_gait}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="Just this table.")
    chosen = parser.parse_args().only or parts
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(f"{machine.processor()}; NumPy {np.__version__}; BLAS kernels: {', '.join(kernels)}")
    with threadpool_limits(1):
        for name in chosen:
            parts[name]()


if __name__ == "__main__":
    main()
