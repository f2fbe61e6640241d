import os
import shutil
import sys
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster
from lab import Lab, free_port, is_listening, kill_tree, wait_until

import harness

BIN = Path(sys.executable).parent


def test_a_tracking_server_that_goes_away(slow, undisturbed, spawn, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    (home := tmp_path / "server").mkdir()
    shutil.move(slow.folder / "mlflow.db", home)
    port = free_port()

    def serve():
        options = ["--host", "127.0.0.1", "--port", port, "--workers", 1]
        store = ["--backend-store-uri", "sqlite:///mlflow.db"]
        server = spawn(sys.executable, "-m", "mlflow", "server", *options, *store, cwd=home)
        wait_until(lambda: is_listening(port))
        return server

    server = serve()
    lab = Lab(slow.folder, f"http://ann:hunter2@127.0.0.1:{port}")
    command = lab.start("--workers", "1")
    wait_until(lambda: len(lab.asked()) > 80)
    kill_tree(server)
    output = command.communicate()[0]
    assert command.returncode == 1 and "Traceback" not in output
    assert f"cannot use the store at http://127.0.0.1:{port}" in output

    serve()
    asked = len(lab.asked())
    runs = lab.run().runs
    assert len(lab.asked()) - asked < 200
    shutil.rmtree(lab.folder / ".harness")
    assert lab.record(runs) == undisturbed
    assert harness.report("toy", tracking_uri=lab.uri).runs["score"].equals(runs["score"])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert "hunter2" not in output and not any(b"hunter2" in path.read_bytes() for path in files)


@pytest.fixture
def cluster(spawn, tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    local = ["--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    spawn(BIN / "dask", "scheduler", "--host", address, *local)

    def add_worker(**environment):
        options = ["--host", "127.0.0.1", "--nthreads", 1, "--no-nanny", *local]
        spawn(BIN / "dask", "worker", address, *options, cwd=tmp_path, env=os.environ | environment)

    return address, add_worker


def test_a_cluster_with_no_shared_disk_survives_a_killed_worker(slow, undisturbed, cluster):
    address, add_worker = cluster
    toys, helper = slow.folder / "toys.py", slow.folder / "late" / "helper.py"
    late = "if self.asked == 5:\n            import late.helper\n        is_due ="
    toys.write_text(toys.read_text().replace("is_due =", late))
    helper.parent.mkdir()
    helper.touch()
    command = slow.start("--scheduler", address)
    with Client(address, timeout=60) as client:
        # The command has read the plugin by now. The workers will never see its file.
        next(line for line in command.stdout if "go to the cluster" in line)
        toys.unlink()
        add_worker()
        add_worker()
        client.wait_for_workers(2)
    wait_until(lambda: len(slow.asked()) > 30)
    psutil.Process(slow.asked()[-1]).parent().kill()
    output = command.communicate()[0]
    assert command.returncode == 0, output
    assert slow.record(harness.report("toy", quiet=True, figures=False).runs) == undisturbed


def test_a_worker_whose_code_differs_is_refused(lab, cluster, tmp_path):
    import harness_plugins

    address, add_worker = cluster
    theirs = tmp_path / "theirs" / "harness_plugins"
    shutil.copytree(harness_plugins.__path__[0], theirs, ignore=lambda *_: ["__pycache__"])
    with (theirs / "encodings" / "random_search.py").open("a") as file:
        file.write("OTHER = True\n")
    add_worker(PYTHONPATH=str(theirs.parent))
    lab.write('a = { plugin = "random-search" }')
    with (
        Client(address, timeout=60) as client,
        pytest.raises(harness.Stopped, match=r"code differs: encodings/random_search\.py"),
    ):
        lab.run(executor=client.get_executor(pure=False), workers=None)
    assert lab.statuses() == []


def test_a_run_that_kills_its_process_on_a_cluster_takes_no_other_with_it(lab):
    lab.write(
        'dies = { plugin = "climber", fault = "dies" }\nsound = { plugin = "climber" }', seeds=1
    )
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    once = {"allowed_failures": 0}
    with LocalCluster(n_workers=1, threads_per_worker=1, scheduler_kwargs=once, **local) as cluster:
        runs = lab.run(workers=None, scheduler=cluster.scheduler_address).runs
    assert runs["status"].tolist() == ["failed", "finished"]
    assert "SIGKILL" in runs["failure"][0]
