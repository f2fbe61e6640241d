"""A scratch folder in which suites are run, with a real store."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import harness
from harness.engine.patches import Patches
from harness.engine.pool import Pool
from harness.engine.scouting import Scout
from harness.engine.snapshot import Snapshot
from harness.registry import Registry
from harness.store.index import Index
from harness.store.layout import Artifact, Kind
from harness.store.location import Location
from harness.store.tracking import open_store
from harness.suite.additions import Addition
from harness.suite.loading import load_suite
from harness.suite.planning import make_plan

# isort: split
from mlflow import MlflowClient  # after harness.store, which turns its telemetry off

DATA = Path(__file__).parent / "data"
COMMAND = [sys.executable, "-m", "harness"]


def suite_text(methods='a = { plugin = "climber" }', task='plugin = "ones"', extra="", **budget):
    budget = {"population": 5, "generations": 6, "seeds": 2} | budget
    return "\n".join(
        [
            'plugins = ["toys.py"]',
            "[experiments.e]",
            f"task = {{ {task} }}",
            *(f"{key} = {value}" for key, value in budget.items()),
            extra,
            "[experiments.e.methods]",
            methods,
        ]
    )


def write_slow_suite(lab, pause=0.01):
    """Four runs of 100 generations, two of which dawdle."""
    methods = f'a = {{ plugin = "climber", pause = {pause} }}\nb = {{ plugin = "hyperneat" }}'
    lab.write(methods, 'plugin = "ones", noise = 0.1', generations=100)


class Inspector(Scout):
    """Looks at the tasks, and spares the time of compiling and starting the encodings."""

    def try_out(self, runs, memory):
        return [None] * len(runs)


@cache
def shared_pool():
    return Pool(1, None, None)


def plan(path, profile=None, add=(), **options):
    suite = load_suite(path, profile, **options)
    scout = Inspector(shared_pool(), Snapshot((), Patches()), len)
    record = {"command": "", "created": "", "versions": {}}
    return make_plan(suite, Registry(suite.plugins), [*map(Addition.parse, add)], scout, **record)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_tree(process):
    for each in [process, *process.children(recursive=True)] if is_alive(process) else []:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_and_see_workers_go(command, signal):
    children = psutil.Process(command.pid).children(recursive=True)
    command.send_signal(signal)
    output = command.communicate(timeout=60)[0]
    wait_until(lambda: not any(map(is_alive, children)), 30)
    return output


class Lab:
    def __init__(self, folder, uri=None):
        self.folder = folder
        self.uri = uri or f"sqlite:///{folder / 'mlflow.db'}"
        self.suite = folder / "toy.toml"
        folder.mkdir(exist_ok=True)
        shutil.copy(DATA / "toys.py", folder)

    def write(self, *arguments, **keywords):
        self.suite.write_text(suite_text(*arguments, **keywords), encoding="utf-8")
        return self.suite

    def run(self, **options):
        """From this process, on one worker, and by default with no figures, which are slow."""
        os.environ.pop("PYTEST_CURRENT_TEST", None)  # or each test would start a template anew
        defaults = {
            "workers": 1,
            "tracking_uri": self.uri,
            "out": self.folder / "out",
            "figures": False,
        }
        return harness.run(self.suite, **defaults | options)

    def start(self, *options):
        command = [*COMMAND, "run", self.suite.name, "--tracking-uri", self.uri, "--out", "out"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([*command, *options], cwd=self.folder, **pipes)

    def finish(self, *options):
        command = self.start(*options)
        output = command.communicate(timeout=200)[0]
        assert command.returncode == 0, output
        return pd.read_csv(self.folder / "out" / "runs.csv")

    def asked(self):
        """The process that made each generation of a climber but the first, if TOY_LOG is set."""
        return [int(line) for line in (self.folder / "asked.log").read_text().split()]

    @contextmanager
    def store(self):
        """With MLflow's own client beside it, to read what was written as the UI does."""
        with open_store(Location.find(self.uri)) as store:
            store.client = MlflowClient(store.location.uri)
            yield store

    def statuses(self):
        with self.store() as store:
            return [entry.status for entry in Index(store).of_kind(Kind.SEED)]

    def record(self, runs):
        """All that an interruption must leave as it is: scores, curves and MLflow's points."""
        record = []
        with self.store() as store:
            index = Index(store)
            assert all(entry.status != "RUNNING" for entry in index.by_id.values())
            assert sum(entry.is_finished for entry in index.of_kind(Kind.SEED)) == len(runs)
            for run in runs.itertuples():
                with np.load(store.artifacts.fetch(index.by_id[run.run_id], Artifact.CURVES)) as f:
                    curves = f["curves"].tobytes()
                history = store.client.get_metric_history(run.run_id, "train/error")
                points = sorted((point.step, point.value) for point in history)
                record.append((run.method, run.seed, run.score, run.evaluations, curves, points))
        return record
