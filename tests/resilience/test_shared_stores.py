"""Stores that other people, folders and servers use too."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from lab import Lab, free_port, is_listening, wait_until
from mlflow.server.auth.client import AuthServiceClient

import harness

PASSWORD = "a-long-password"
AUTH = """[mlflow]
default_permission = {permission}
database_uri = sqlite:///users.db
auth_cache_ttl_seconds = 600
admin_username = admin
admin_password = {password}
authorization_function = mlflow.server.auth:authenticate_request_basic_auth
"""


@pytest.fixture
def serve(spawn, monkeypatch):
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")

    def start(folder, *more, **environment):
        options = ["--host", "127.0.0.1", "--port", port := free_port(), "--workers", 1, *more]
        command = [
            sys.executable,
            "-m",
            "mlflow",
            "server",
            "--backend-store-uri",
            "sqlite:///mlflow.db",
        ]
        spawn(*command, *options, cwd=folder, env=os.environ | environment)
        wait_until(lambda: is_listening(port), 180)
        return f"127.0.0.1:{port}"

    return start


def test_two_users_of_a_server_and_then_its_database_alone(lab, serve, tmp_path, monkeypatch):
    (lab.folder / "auth.ini").write_text(
        AUTH.format(permission=os.environ.get("TEST_PERMISSION", "READ"), password=PASSWORD)
    )
    settings = {"MLFLOW_AUTH_CONFIG_PATH": "auth.ini", "MLFLOW_FLASK_SERVER_SECRET_KEY": "secret"}
    address = serve(lab.folder, "--app-name", "basic-auth", **settings)
    for seeds, user in enumerate(["ann", "bob"], start=1):
        AuthServiceClient(f"http://admin:{PASSWORD}@{address}").create_user(user, PASSWORD)
        theirs = Lab(tmp_path / user, f"http://{user}:{PASSWORD}@{address}")
        monkeypatch.chdir(theirs.folder)
        theirs.write(seeds=seeds)
        assert theirs.run().runs["status"].tolist() == ["finished"] * seeds
    fresh = theirs.run(fresh=True).runs
    assert (
        harness.report("toy", tracking_uri=theirs.uri, figures=False)
        .runs["run_id"]
        .equals(fresh["run_id"])
    )
    with theirs.store() as store:
        current = "tags.`harness.superseded_by` IS NULL"
        [summary] = store.client.search_runs([store.experiment_id("toy/e")], current)
    assert all(run_id in summary.data.tags["mlflow.note.content"] for run_id in fresh["run_id"])
    with pytest.raises(harness.Stopped, match="Check the address, the credentials"):
        theirs.run(tracking_uri=f"http://bob:wrong@{address}")

    monkeypatch.chdir(lab.folder)
    lab.write()
    assert lab.run().runs["score"].equals(fresh["score"])


@pytest.fixture
def postgres(spawn):
    pytest.importorskip("psycopg2")
    programs = [*Path("/usr/lib/postgresql").glob("*/bin")] or pytest.skip("needs PostgreSQL")
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o777)
        data, port = Path(folder, "data"), free_port()
        make = [programs[0] / "initdb", "--auth=trust", "--username=ann", "--no-sync", data]
        subprocess.run(make, check=True, capture_output=True, cwd=folder, **user)
        spawn(
            programs[0] / "postgres",
            "-D",
            data,
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-k",
            folder,
            cwd=folder,
            **user,
        )
        ready = [programs[0] / "pg_isready", "--quiet", "--host=127.0.0.1", f"--port={port}"]
        wait_until(lambda: subprocess.run(ready).returncode == 0)
        yield f"postgresql+psycopg2://ann@127.0.0.1:{port}/postgres"


def test_postgresql_from_several_folders(postgres, tmp_path, monkeypatch):
    def run(name):
        lab = Lab(tmp_path / name, postgres)
        monkeypatch.chdir(lab.folder)
        lab.write()
        return lab.run().runs["reused"].tolist()

    assert run("first") == [False, False] and not Path("mlruns").exists()
    assert run("second") == [True, True]
    shutil.rmtree(tmp_path / "first")  # as if it were another machine's
    assert run("third") == [False, False]
    with pytest.raises(harness.Stopped, match="Check the address"):
        harness.report("toy", tracking_uri=f"postgresql+psycopg2://127.0.0.1:{free_port()}/none")
