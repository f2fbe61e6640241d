import random
import resource
import signal
import subprocess
import time

import psutil
import pytest
from lab import COMMAND, kill_and_see_workers_go, wait_until

import harness


def test_kills_at_random_moments_change_nothing(slow, undisturbed):
    # As a kill leaves it while the store is being made.
    (slow.folder / "mlflow-harness").mkdir()
    (slow.folder / "mlflow.db").rename(slow.folder / "mlflow-harness" / "building-0.db")
    moments = random.Random(0)
    for _ in range(2):
        goal = len(slow.asked()) + moments.randrange(20, 60)
        command = slow.start("--workers", "2")
        wait_until(lambda goal=goal: len(slow.asked()) >= goal)
        time.sleep(moments.uniform(0, 0.1))
        kill_and_see_workers_go(command, signal.SIGKILL)
    assert slow.record(slow.finish("--workers", "1")) == undisturbed


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_shows_its_curves_and_carries_on(slow, undisturbed, stop):
    def live_runs():
        with slow.store() as store:
            experiments = list(store.experiments())
            return store.client.search_runs(
                experiments,
                "metrics.`train/error` < 99 and status = 'RUNNING' and tags.method = 'a'",
            )

    command = slow.start("--workers", "1")
    wait_until(slow.asked)
    [live, *_] = wait_until(live_runs)
    output = kill_and_see_workers_go(command, stop)
    assert command.returncode == 130 and "Traceback" not in output
    assert "RUNNING" not in slow.statuses()
    assert harness.report("toy", quiet=True, figures=False).pending
    asked = len(slow.asked())
    runs = slow.run().runs
    assert len(slow.asked()) - asked < 200
    assert live.info.run_id in set(runs["run_id"])
    assert slow.record(runs) == undisturbed


def test_a_worker_killed_from_outside_is_replaced(slow, undisturbed):
    command = slow.start("--workers", "2")
    psutil.Process(wait_until(slow.asked)[0]).kill()
    output = command.communicate()[0]
    assert command.returncode == 0, output
    assert slow.record(harness.report("toy", quiet=True, figures=False).runs) == undisturbed


def test_two_commands_at_once_share_the_work(slow, undisturbed):
    (slow.folder / "mlflow.db").unlink()
    commands = [slow.start("--workers", "1") for _ in range(2)]
    for command in commands:
        output = command.communicate()[0]
        assert command.returncode == 0, output
    assert len(slow.asked()) == 198
    assert slow.record(harness.report("toy", quiet=True, figures=False).runs) == undisturbed
    with slow.store() as store:
        assert len(store.client.search_runs([store.experiment_id("toy/e")])) == 2


def test_a_full_disk_stops_the_command_and_the_next_carries_on(slow, undisturbed):
    size = (slow.folder / "mlflow.db").stat().st_size + 20_000
    done = subprocess.run(
        [*COMMAND, "run", "toy.toml"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "cannot use the store" in done.stderr and "carries on" in done.stderr
    assert slow.record(slow.run().runs) == undisturbed


def test_failed_runs_are_recorded_spare_the_others_and_are_tried_again(lab):
    causes = {
        "raises": "RuntimeError: <b>boom</b>",
        "exits": "SystemExit: 3",
        "shape": "expected shape (n, 4)",
        "dies": "SIGKILL",
        "garbles": r"RuntimeError: \udc80\0",
        "cancels": "CancelledError",
        "sleeps": "time limit",
        "spins": "time limit",
    }
    methods = [f'{name} = {{ plugin = "climber", fault = "{name}" }}' for name in [*causes, "nan"]]
    methods.append('slow = { plugin = "climber", pause = 0.3 }')
    lab.write("\n".join(methods), seeds=1, extra="time_limit = 1")
    command = lab.start("--workers", "2")
    output = command.communicate()[0]
    assert command.returncode == 1 and "Traceback" not in output and "boom" in output
    report = harness.report("toy", quiet=True, figures=False)
    runs = report.runs.set_index("method")
    for method, cause in (causes | {"slow": "time limit"}).items():
        assert runs["status"][method] == "failed" and cause in runs["failure"][method]
    assert (runs["status"]["nan"], runs["invalid"]["nan"]) == ("finished", 2)
    assert report.summary["missing"].sum() == lab.statuses().count("FAILED") == 9

    (lab.folder / "mended").touch()
    lab.write("\n".join(methods), seeds=1)
    again = lab.run()
    assert not again.failed and again.runs["reused"].sum() == 1
