"""How fast runs are recorded, and how much room they take.

Run `python benchmarks/recording.py` on an idle machine. The runs are copies of real ones, of the
fracture suite's four methods at its full budget.
"""

import argparse
import os
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path
from socket import create_server
from stat import S_ISREG
from typing import Any

import harness.store

# isort: split
import requests
from measuring import figure, print_header, print_row, scratch
from mlflow import MlflowClient
from mlflow.entities import Param
from simulated import Sleepers

import harness
from harness.engine.processes import end_children

FRACTURE = tomllib.loads((Path(__file__).parents[1] / "suites/fracture.toml").read_text("utf-8"))
ONE_POINT = {
    "methods": FRACTURE["methods"],
    "experiments": {
        "bisection": {
            "task": {"plugin": "target-weights-bisection", "splits": 6},
            "population": 500,
            "generations": 500,
            "seeds": 1,
        }
    },
}
WORKERS = 64


def record(folder: Path, runs: int, workers: Sleepers, uri: str = "") -> Any:
    return harness.run(
        ONE_POINT,
        seeds=runs // len(ONE_POINT["methods"]),
        executor=workers,
        tracking_uri=uri or folder / "mlflow.db",
        out=folder / "results",
        figures=False,
        quiet=True,
    )


def one_by_one(folder: Path, run_ids: list[str], uri: str) -> float:
    """Runs a second for MLflow's client, in the four calls that a run needs at the least."""
    source, client = MlflowClient(f"sqlite:///{folder}/mlflow.db"), MlflowClient(uri)
    home = None if uri.startswith("http") else (folder / "artifacts").as_uri()
    experiment, seconds = client.create_experiment("one by one", home), 0.0
    for run in map(source.get_run, run_ids):
        own, data = run.info.run_id, run.data
        points = [point for key in data.metrics for point in source.get_metric_history(own, key)]
        start = time.perf_counter()
        copy = client.create_run(experiment, tags=data.tags).info.run_id
        client.log_batch(copy, points, [Param(*each) for each in data.params.items()])
        client.log_artifacts(copy, str(folder / "mlflow-harness/artifacts" / own))
        client.set_terminated(copy)
        seconds += time.perf_counter() - start
    return len(run_ids) / seconds


@contextmanager
def tracking_server(folder: Path) -> Iterator[str]:
    """MLflow's own, with its default four workers, on SQLite."""
    with create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    options = "--host=127.0.0.1", f"--port={port}", "--backend-store-uri=sqlite:///server.db"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [sys.executable, "-m", "mlflow", "server", *options]
    with subprocess.Popen(command, cwd=folder, **quiet) as server:
        try:
            while not _answers(uri := f"http://127.0.0.1:{port}"):
                time.sleep(1)
            time.sleep(15)  # its other workers are still starting
            yield uri
        finally:
            end_children(server.pid)
            server.kill()


def _answers(uri: str) -> bool:
    try:
        return requests.get(f"{uri}/health", timeout=5).ok
    except OSError:
        return False


def print_rates(on_server: bool) -> None:
    print_header("Store", "Runs", "Ours, runs a second", "MLflow's client, one by one", "Gain")
    with scratch() as folder, chdir(folder):
        report = record(folder, runs := 200 if on_server else 2000, workers := Sleepers(8, 0))
        sample = report.runs["run_id"].sample(60, random_state=0).tolist()
        with tracking_server(folder) if on_server else nullcontext("") as uri:
            if on_server:
                record(folder, runs, workers := Sleepers(8, 0), uri)
            theirs = one_by_one(folder, sample, uri or f"sqlite:///{folder}/other.db")
    ours, store = workers.runs_a_second(), "A tracking server" if on_server else "The default"
    print_row(store, f"{runs:,}", figure(ours), figure(theirs), f"{ours / theirs:.1f}×")


def print_busy() -> None:
    print_header("Workers", "Runs of one second", "Share of the time at work")
    with scratch() as folder:
        record(folder, runs := 20 * WORKERS, workers := Sleepers(WORKERS, 1))
    print_row(str(WORKERS), f"{runs:,}", f"{workers.busy_share():.1%}")


def print_size() -> None:
    """The whole fracture suite, with its comparisons and figures. Its first seed is real."""
    print_header("Runs", "Database, kB a run", "Files, kB a run", "With whole blocks", "In all, MB")
    with scratch() as folder, chdir(folder):
        report = harness.run(
            "fracture", executor=Sleepers(2, 0), tracking_uri="mlflow.db", quiet=True
        )
        runs = len(report.runs)
        files = {path.stat().st_ino: path.stat() for path in Path("mlflow-harness").rglob("*")}
        database = Path("mlflow.db").stat().st_size
    content = sum(each.st_size for each in files.values() if S_ISREG(each.st_mode))
    blocks = sum(512 * each.st_blocks for each in files.values())
    each_run = (figure(size / runs / 1000) for size in (database, content, blocks))
    print_row(f"{runs:,}", *each_run, figure((database + blocks) / 1e6))


def main() -> None:
    parts = {
        "rate": lambda: print_rates(on_server=False),
        "busy": print_busy,
        "server": lambda: print_rates(on_server=True),
        "size": print_size,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="Just this table.")
    names = parser.parse_args().only or parts
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    with scratch() as folder:
        record(folder, len(ONE_POINT["methods"]), Sleepers(2, 0))
    for name in names:
        parts[name]()


if __name__ == "__main__":
    main()
