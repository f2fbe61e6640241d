"""Times the command's start, the first compiling and the engine's overhead, and weighs a worker.

Run `python benchmarks/commands.py`. Targets in seconds are for the wall clock, on an idle machine.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from measuring import HARNESS, figure, print_header, print_row, run_command, scratch, verdict
from workloads import SUITE, Work, read_runs

REPEATS = 5
MOST_COMPILING, MOST_MEMORY, MOST_OVERHEAD, LEAST_SPEEDUP = 45, 400, 0.15, 1.8
BISECTION = {"plugin": "target-weights-bisection", "splits": 6}
PAPER_SIZES = {
    "visual": Work({"plugin": "visual-discrimination", "variant": "hardened"}, 100, 250),
    "line": Work({"plugin": "line-following"}, 100, 100),
    "bisection": Work(BISECTION, 500, 500),
    "gait": Work({"plugin": "walking-gait", "variant": "hardened"}, 150, 1, ("hyperneat",)),
}


def print_start() -> None:
    print_header("Command", "Wall, s", "CPU, s", "Target")
    with scratch() as folder:
        Work(BISECTION | {"spilts": 2}, 10, 10).write(folder)
        for label, words, status, target in (
            ("`harness --help`", ["--help"], 0, 0.5),
            ("`harness list`", ["list"], 0, 1.5),
            ("`harness run` with a misspelt parameter", ["run", SUITE], 2, 1.5),
        ):
            costs = [run_command([*HARNESS, *words], folder, status) for _ in range(REPEATS)]
            wall, cpu = np.median([(cost.wall, cost.cpu) for cost in costs], axis=0)
            print_row(label, f"{wall:.2f}", f"{cpu:.2f}", f"{target} s: {verdict(wall <= target)}")


def print_compiling() -> None:
    command = sys.executable, str(Path(__file__).resolve().with_name("first_use.py"))
    with scratch() as folder:
        env = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        outputs = [run_command(command, folder, env=env).output for _ in range(2)]
    cold, warm = (json.loads(output.splitlines()[-1]) for output in outputs)
    print_header("First use of", "Empty cache, CPU s", "Full cache, CPU s", "Target")
    for label, groups in (("The paper's plugins", ["paper"]), ("With all other encodings", cold)):
        first, later = (sum(seconds[group] for group in groups) for seconds in (cold, warm))
        met = verdict(first < MOST_COMPILING)
        print_row(label, figure(first), figure(later), f"{MOST_COMPILING} s: {met}")


def print_memory() -> None:
    print_header("Task", "Population × generations", "Coordinator, MB", "Worker, MB", "Target")
    for label, work in PAPER_SIZES.items():
        with scratch() as folder:
            cost = work.run(folder)
        print_row(
            label,
            f"{work.population} × {work.generations}",
            figure(cost.coordinator_memory),
            figure(cost.worker_memory),
            f"{MOST_MEMORY} MB: {verdict(cost.worker_memory <= MOST_MEMORY)}",
        )


def print_fracture(seeds: int, sample: list[str]) -> None:
    """The same command again finds every run stored, so it costs just the start and the report.

    Creating the store and drawing champions count as overhead. More seeds dilute them.
    """
    print_header(
        "Workers",
        "Runs",
        "Wall, s",
        "CPU, s",
        "Evolution, CPU s",
        "Start and report, CPU s",
        "Scheduling, checkpoints and MLflow",
        f"Under {MOST_OVERHEAD:.0%}",
    )
    walls = []
    for workers in (1, 2):
        command = [*HARNESS, "run", "fracture", *sample, f"--seeds={seeds}", f"--workers={workers}"]
        with scratch() as folder:
            whole, fixed = (run_command(command, folder) for _ in range(2))
            runs = read_runs(folder)
        evolution = runs["cpu_seconds"].sum()
        share = 1 - evolution / (whole.cpu - fixed.cpu)
        seconds = map(figure, (whole.wall, whole.cpu, evolution, fixed.cpu))
        met = verdict(share < MOST_OVERHEAD)
        print_row(str(workers), str(len(runs)), *seconds, f"{share:.1%}", met)
        walls.append((whole.wall, whole.wall - fixed.wall))
    overall, running = np.divide(walls[0], walls[1])
    print(
        f"\nTwo workers give {overall:.2f}×, or {running:.2f}× less the start and the report "
        f"({LEAST_SPEEDUP}×: {verdict(running >= LEAST_SPEEDUP)})."
    )


def main() -> None:
    parts = {"start": print_start, "compiling": print_compiling, "memory": print_memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="Just this table.")
    parser.add_argument(
        "--fracture",
        type=int,
        metavar="SEEDS",
        help="Instead, run this many seeds of the fracture suite on 1 worker and on 2.",
    )
    parser.add_argument("--experiment", help="With --fracture: just this experiment.")
    given = parser.parse_args()
    if given.fracture:
        print_fracture(given.fracture, ["--only", given.experiment] if given.experiment else [])
    else:
        for name in given.only or parts:
            parts[name]()


if __name__ == "__main__":
    main()
