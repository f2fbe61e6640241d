"""Times inputs that nothing was tuned for, each after a base case of the paper's size.

Run `python benchmarks/wide.py`. The time for a unit of work should not rise from the base case.
"""

import argparse

from measuring import HARNESS, Cost, figure, print_header, print_row, run_command, scratch
from workloads import HILL_CLIMBER, SUITE, THROUGH, Work, read_runs

import harness

VISUAL = Work({"plugin": "visual-discrimination", "variant": "hardened"}, 100, 20)
TARGET = Work({"plugin": "target-weights-bisection", "splits": 6}, 500, 100)
CASES = {
    "Base: 11×11 field, 100 × 20": VISUAL,
    "33×33 field": VISUAL._replace(task={**VISUAL.task, "size": 33}),
    "Base: 8×8 target, 500 × 100": TARGET,
    "64×64 target": TARGET._replace(task={**TARGET.task, "size": 64}),
    "Population 10": TARGET._replace(population=10),
    "Population 5,000": TARGET._replace(population=5000),
    "Plain NumPy plugin": TARGET._replace(methods=("hill-climber",), plugins=(HILL_CLIMBER,)),
    "Base: 8×8 target, 100 × 500": TARGET._replace(population=100, generations=500),
    "5,000 generations": TARGET._replace(population=100, generations=5000),
}
TINY = TARGET._replace(population=4, generations=2, methods=("random-search",))


def _memory(cost: Cost) -> str:
    return f"{figure(cost.coordinator_memory)}, {figure(cost.worker_memory)}"


def print_cases(ways: list[str]) -> None:
    print_header(
        "Input",
        "Evolution, ns a weight",
        "Last champion's parameters",
        "Evolution, CPU s",
        *(f"Whole {way}, CPU s" for way in ways),
        "Coordinator, worker, MB",
    )
    for label, work in CASES.items():
        costs = []
        for way in ways:
            with scratch() as folder:
                costs.append(work.run(folder, way))
                runs = read_runs(folder)
        params = dict(work.task)
        weights = (
            runs["evaluations"] * harness.make_task(params.pop("plugin"), **params).substrate.size
        )
        rates = zip(runs["method"], runs["cpu_seconds"] / weights * 1e9, strict=True)
        print_row(
            label,
            ", ".join(f"`{method}` {figure(rate)}" for method, rate in rates),
            ", ".join(map(figure, runs["genome/parameters"])),
            figure(runs["cpu_seconds"].sum()),
            *(figure(cost.cpu) for cost in costs),
            _memory(max(costs, key=lambda cost: cost.worker_memory)),
        )


def print_store(largest: int) -> None:
    """One store grows by adding seeds to one suite."""
    print_header("Runs in the store", "Work", "CPU, s", "ms a run", "Coordinator, worker, MB")
    with scratch() as folder:
        stored = 0
        for size in (largest // 10, largest):
            work = TINY._replace(seeds=size)
            steps = [
                (f"Adding {size - stored:,} runs", work.run(folder), size - stored),
                ("`harness run`, all reused", work.run(folder), size),
                ("`harness.run`, all reused", work.run(folder, "python"), size),
                ("`harness report`", run_command([*HARNESS, "report", SUITE], folder), size),
                ("A suite of one run, reused", TINY.run(folder), size),
            ]
            for label, cost, runs in steps:
                each = figure(cost.cpu / runs * 1e3)
                print_row(f"{size:,}", label, figure(cost.cpu), each, _memory(cost))
            stored = size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--through", choices=THROUGH, action="append", help="By default both.")
    parser.add_argument(
        "--store",
        type=int,
        metavar="RUNS",
        help="Instead, build and use a store of a tenth as many tiny runs, then of this many.",
    )
    given = parser.parse_args()
    if given.store:
        print_store(given.store)
    else:
        print_cases(given.through or list(THROUGH))


if __name__ == "__main__":
    main()
