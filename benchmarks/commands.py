"""Times the command's start, the first compiling and the engine's overhead, and weighs a worker.

Run `python benchmarks/commands.py`. The machine should be idle.
"""

import argparse
import json
import sys
import time
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import numpy as np
from measuring import HARNESS, figure, print_header, print_row, run_command, scratch
from workloads import HILL_CLIMBER, SUITE, Work, read_runs

import harness

REPEATS = 5
BISECTION = {"plugin": "target-weights-bisection", "splits": 6}
SMALL = Work(BISECTION, 50, 20, seeds=3)
SMALL_PLUGIN = SMALL._replace(methods=("hill-climber",), plugins=(HILL_CLIMBER,))
PAPER_SIZES = {
    "visual": Work({"plugin": "visual-discrimination", "variant": "hardened"}, 100, 250),
    "line": Work({"plugin": "line-following"}, 100, 100),
    "bisection": Work(BISECTION, 500, 500),
    "gait": Work({"plugin": "walking-gait", "variant": "hardened"}, 150, 1, ("hyperneat",)),
}


def print_start() -> None:
    """The median of several, after one that fills the caches."""
    costs = defaultdict(list)
    for _ in range(1 + REPEATS):
        with scratch() as folder:
            Work(BISECTION | {"spilts": 2}, 10, 10).write(folder)
            costs["`harness --help`"].append(run_command([*HARNESS, "--help"], folder))
            costs["`harness list`"].append(run_command([*HARNESS, "list"], folder))
            command = [*HARNESS, "run", SUITE]
            costs["`harness run` with a misspelt parameter"].append(run_command(command, folder, 2))
            SMALL.write(folder)
            for label in ("on a new store", "all reused"):
                costs[f"`harness run`, {label}"].append(run_command(command, folder))
            evolution = read_runs(folder)["cpu_seconds"].sum()
    print_header("Command", "Wall, s", "CPU, s")
    for label, some in costs.items():
        wall, cpu = np.median([(cost.wall, cost.cpu) for cost in some[1:]], axis=0)
        print_row(label, f"{wall:.2f}", f"{cpu:.2f}")
    print(f"\nThe suite's evolution takes {evolution:.2f} CPU s.")


def print_loop() -> None:
    """Each call has another task, so that nothing is reused."""
    print_header("`harness.run(figures=False)` in a loop", "First call, wall s", "Later calls")
    for label, work in {"Built-in encodings": SMALL, "A plugin file": SMALL_PLUGIN}.items():
        seconds = []
        with scratch() as folder, chdir(folder):
            for splits in range(1, 2 * REPEATS + 1):
                work._replace(task=BISECTION | {"splits": splits}).write(folder)
                start = time.perf_counter()
                harness.run(SUITE, tracking_uri="mlflow.db", figures=False, quiet=True)
                seconds.append(time.perf_counter() - start)
        print_row(label, f"{seconds[0]:.2f}", f"{np.median(seconds[1:]):.2f}")


def print_compiling() -> None:
    command = sys.executable, str(Path(__file__).resolve().with_name("first_use.py"))
    with scratch() as folder:
        env = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        outputs = [run_command(command, folder, env=env).output for _ in range(2)]
    cold, warm = (json.loads(output.splitlines()[-1]) for output in outputs)
    print_header("First use of", "Empty cache, CPU s", "Full cache, CPU s")
    for label, groups in (("The paper's plugins", ["paper"]), ("With all other encodings", cold)):
        first, later = (sum(seconds[group] for group in groups) for seconds in (cold, warm))
        print_row(label, figure(first), figure(later))


def print_memory() -> None:
    print_header("Task", "Population × generations", "Coordinator, MB", "Worker, MB")
    for label, work in PAPER_SIZES.items():
        with scratch() as folder:
            cost = work.run(folder)
        print_row(
            label,
            f"{work.population} × {work.generations}",
            figure(cost.coordinator_memory),
            figure(cost.worker_memory),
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
        print_row(str(workers), str(len(runs)), *seconds, f"{share:.1%}")
        walls.append((whole.wall, whole.wall - fixed.wall))
    overall, running = np.divide(walls[0], walls[1])
    print(f"\nTwo workers give {overall:.2f}×, or {running:.2f}× less the start and the report.")


def main() -> None:
    parts = {
        "start": print_start,
        "loop": print_loop,
        "compiling": print_compiling,
        "memory": print_memory,
    }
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
