"""Times every command and its Python function, on a small suite and on two ten times as large.

Run `python benchmarks/entry_points.py` on an idle machine. The runs are short, so that nearly all
of the time is the harness's. The Python functions are timed in a process that has called each once.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import tomli_w
from measuring import HARNESS, print_header, print_row, run_command, scratch
from workloads import SUITE, read_runs

import harness


def suite(seeds: int, experiments: int) -> dict[str, Any]:
    each = {"population": 20, "generations": 20, "seeds": seeds}
    return {
        "methods": {name: {"plugin": name} for name in ("low-rank", "gene")},
        "experiments": {
            f"e{number}": {
                "task": {"plugin": "bit-mirroring", "size": 4, "regularity": 1 - number / 10},
                **each,
            }
            for number in range(experiments)
        },
    }


SIZES = {"10 runs": suite(5, 1), "10× the seeds": suite(50, 1), "10× the experiments": suite(5, 10)}


def commands(folder: Path) -> Iterator[tuple[str, list[str]]]:
    yield "run --dry-run", ["run", SUITE, "--dry-run"]
    yield "run, on a new store", ["run", SUITE]
    yield "run, all reused", ["run", SUITE]
    yield "report", ["report", SUITE]
    yield "show", ["show", read_runs(folder)["run_id"][0], "--out=shown"]
    yield "export", ["export", SUITE, "all.zip"]
    yield "import", ["import", "all.zip", "--tracking-uri=other.db", "--out=imported"]
    yield "tune --trials 4", ["tune", SUITE, "--trials=4", "--out=tuned.toml"]


def functions(folder: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    quiet = {"quiet": True}
    yield "run(figures=False), on a new store", lambda: harness.run(SUITE, figures=False, **quiet)
    yield "run(figures=False), all reused", lambda: harness.run(SUITE, figures=False, **quiet)
    yield "run, all reused, first drawn", lambda: harness.run(SUITE, **quiet)
    yield "report", lambda: harness.report(SUITE, **quiet)
    report = harness.report(SUITE, figures=False, **quiet)
    yield "Report.curves", lambda: report.curves
    champion = next(folder.glob("mlflow-harness/artifacts/*/champion"))
    yield "load_champion", lambda: harness.load_champion(champion)
    yield "Replay.score", lambda: harness.Replay(champion).score()
    yield "export_results", lambda: harness.export_results(SUITE, "all.zip", **quiet)
    yield "import_results", lambda: harness.import_results("all.zip", tracking_uri="b.db", **quiet)
    yield "tune(trials=4)", lambda: harness.tune(SUITE, trials=4, out="tuned.toml", **quiet)


def time_commands(folder: Path) -> dict[str, float]:
    return {name: run_command([*HARNESS, *words], folder).wall for name, words in commands(folder)}


def time_functions(folder: Path) -> dict[str, float]:
    seconds = {}
    with chdir(folder):
        harness.run(SIZES["10 runs"], tracking_uri="first.db", figures=False, quiet=True)
        for name, call in functions(folder):
            start = time.perf_counter()
            call()
            seconds[name] = time.perf_counter() - start
    return seconds


def print_times(title: str, measure: Callable[[Path], dict[str, float]]) -> None:
    columns = []
    for document in (SIZES["10 runs"], *SIZES.values()):  # the first only warms the caches
        with scratch() as folder:
            (folder / SUITE).write_text(tomli_w.dumps(document), "utf-8")
            columns.append(measure(folder))
    print_header(f"{title}, wall s", *SIZES)
    for name in columns[0]:
        call, comma, remark = name.partition(", ")
        print_row(f"`{call}`{comma}{remark}", *(f"{each[name]:.2f}" for each in columns[1:]))


def main() -> None:
    parts = {"command": time_commands, "python": time_functions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--through", choices=parts, action="append", help="By default both.")
    for name in parser.parse_args().through or parts:
        print_times(name.capitalize(), parts[name])


if __name__ == "__main__":
    main()
