"""Which optimiser suits `direct` at which length? The evidence for what `auto` chooses."""

import math
from typing import Any

import numpy as np
from measuring import cpu_seconds, figure, print_header, print_row
from threadpoolctl import threadpool_limits

import harness
from harness.engine.evolution import Evolution

POPULATION, GENERATIONS = 100, 150
# These runs chose a default, so they use no seed that a suite reports.
SEEDS = range(1000, 1003)
TASKS: list[tuple[str, dict[str, Any]]] = [
    ("target-weights-bisection", {"splits": 6, "size": 16}),
    ("retina", {"modules": 4}),
    ("target-weights-bisection", {"splits": 6, "size": 32}),
    ("bit-mirroring", {"mapping": "mirror"}),
    ("retina", {"modules": 16}),
    ("arcade", {}),
    ("digits", {}),
    ("visual-discrimination", {}),
]


def run(name: str, params: dict[str, Any], optimizer: Any, seed: int) -> tuple[float, float]:
    task = harness.make_task(name, seed, **params)
    task.preview_cost = POPULATION * GENERATIONS  # no curve is drawn
    encoding = harness.make_encoding(
        "direct", task, POPULATION, GENERATIONS, seed, optimizer=optimizer
    )
    evolution, seconds = Evolution(encoding, POPULATION, GENERATIONS, seed), 0.0
    while not evolution.has_ended:
        seconds += cpu_seconds(lambda: evolution.step(task))
    return evolution.answer(task).score, seconds


def main() -> None:
    print_header("Task", "Genes", "`cma-es`", "`cma-es`, narrow", "`snes`", "`open-es`", "`ga`")
    for name, params in TASKS:
        task, cells = harness.make_task(name, **params), []
        narrow = {"plugin": "cma-es", "sigma": 10 / math.sqrt(task.substrate.size)}
        for optimizer in ("cma-es", narrow, "snes", "open-es", "ga"):
            scores, seconds = np.transpose([run(name, params, optimizer, seed) for seed in SEEDS])
            cells.append(f"{figure(scores.mean())} ({np.median(seconds):.1f} s)")
        label = f"`{name}`: {task.score.name} {'↓' if task.score.minimize else '↑'}"
        print_row(label, f"{task.substrate.size:,}", *cells)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
