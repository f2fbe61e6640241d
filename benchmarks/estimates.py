"""Compares what `--dry-run` estimates with the real time, on one worker.

    python benchmarks/estimates.py [SUITE ...]    # by default, all shipped suites and untuned.toml

A command that is estimated to be short is run whole. Of any other, one seed of some cells is run at
the full budget, scaled up, and compared with the estimated work, which leaves out the report.
Cells are drawn in proportion to their estimates, and weighted by the inverse, so that a wrong
estimate makes the result less precise but does not bias it.
"""

import argparse
import math
import re
import time
from pathlib import Path

import numpy as np
from measuring import HARNESS, figure, print_header, print_row, run_command, scratch
from threadpoolctl import threadpool_limits

from harness.engine.job import Job
from harness.engine.worker import advance
from harness.registry import Registry
from harness.suite.documents import shipped_suites
from harness.suite.expanding import Expander
from harness.suite.loading import load_suite
from harness.suite.runs import Run

UNTUNED = Path(__file__).absolute().with_name("untuned.toml")
UNITS = {"s": 1, "min": 60, "h": 3600}
DURATION = r"([\d.]+) (s|min|h)"
LEAST_DRAWS, MOST_DRAWS = 3, 16


def seconds(match: re.Match[str] | None) -> float:
    assert match
    return float(match[1]) * UNITS[match[2]]


def cells(
    suite: str, profile: str | None, only: list[str], table: str
) -> list[tuple[Run, int, float]]:
    """Each cell's first run, how many there are to run, and their estimate."""
    loaded = load_suite(suite, profile, only)
    expander, found = Expander(loaded, Registry(loaded.plugins), []), []
    for run in (run for name in loaded.experiments for run in expander.expand(name).runs):
        labels = " +".join(re.escape(each) for each in (run.experiment, run.method, run.point))
        row = re.search(rf"^ {labels} +\d+-\d+ +(\d+) +(.*)", table, re.MULTILINE)
        if row and int(row[1]):
            found.append((run, int(row[1]), max(seconds(re.match(DURATION, row[2])), 0.25)))
    return found


def real_seconds(run: Run) -> float:
    (job := Job(run)).begin()
    with threadpool_limits(1):
        advance(job, None, 0)  # which loads the kernels
        start = time.process_time()
        assert advance(job, None, math.inf).champion
    return time.process_time() - start


def scaled_up(found: list[tuple[Run, int, float]], afford: float) -> tuple[float, int]:
    """The work of all the cells, and how many were run to find it."""
    runs, counts, estimates = zip(*found, strict=True)
    chances = np.divide(estimates, sum(estimates))
    draws = int(np.clip(afford / (chances @ np.divide(estimates, counts)), LEAST_DRAWS, MOST_DRAWS))
    evenly = (np.arange(draws) + np.random.default_rng(0).random()) / draws
    drawn = np.searchsorted(chances.cumsum(), evenly).tolist()
    real = {cell: real_seconds(runs[cell]) for cell in dict.fromkeys(drawn)}
    return float(np.mean([real[cell] * counts[cell] / chances[cell] for cell in drawn])), len(real)


def compare(suite: str, profile: str | None, only: list[str], afford: float) -> None:
    options = [*(["--profile", profile] if profile else []), *(f"--only={each}" for each in only)]
    command = [*HARNESS, "run", suite, "--workers=1", *options]
    with scratch() as folder:
        for _ in range(2):
            dry = run_command([*command, "--dry-run"], folder, env={"COLUMNS": "500"})
            if "Compiling" not in dry.output:
                break
        estimate = seconds(re.search(f"Estimated time: {DURATION}", dry.output))
        if estimate < afford:
            whole = run_command(command, folder)
            # Where other programs share the machine, the CPU time is the truer.
            real, how = min(whole.wall, whole.cpu), "whole"
        else:
            found = cells(suite, profile, only, dry.output)
            estimate = seconds(re.search(f"{DURATION} of work", dry.output))
            real, count = scaled_up(found, afford / 2)
            how = f"{count} of {len(found)} cells"
    name = " ".join([Path(suite).stem, *only, *filter(None, [profile])])
    numbers = map(figure, (estimate, real))
    print_row(name, *numbers, f"{estimate / real:.2f}", how, f"{dry.wall:.1f}", f"{dry.cpu:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=[*shipped_suites(), "untuned"])
    parser.add_argument("--afford", type=float, default=50, help="seconds for a whole command")
    parser.add_argument("--profiles", nargs="+", default=["default", "quick"])
    given = parser.parse_args()
    print_header("Suite", "Estimate, s", "Real, s", "Ratio", "Run", "Dry run, wall s", "CPU s")
    for suite in given.suites:
        if suite == "untuned":
            for experiment in load_suite(UNTUNED).experiments:
                compare(str(UNTUNED), None, [experiment], given.afford)
        else:
            for profile in given.profiles:
                compare(suite, None if profile == "default" else profile, [], given.afford)


if __name__ == "__main__":
    main()
