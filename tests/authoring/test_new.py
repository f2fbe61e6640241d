import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from harness.registry import Registry


def test_new_packages_pass_their_own_tests(command):
    for kind, name in (("encoding", "my-idea"), ("optimizer", "my-search"), ("task", "mirror")):
        assert command("new", kind, name)[0] == 0
    words = [sys.executable, "-m", "pytest", "-q", "my-idea", "my-search", "mirror"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert "6 passed" in done.stdout, done.stdout


def test_a_new_task_installs_and_runs_by_the_printed_command(command, install, empty_database):
    shutil.copy(empty_database, ".")
    printed = command("new", "task", "mirror")[1]
    install("mirror")
    assert Registry().get("task", "mirror").distribution == "harness-mirror"
    line = next(line for line in printed.splitlines() if "harness run" in line)
    status, output = command(*shlex.split(line)[1:], "--workers", 1, "--seeds", 1)
    assert status == 0, output
    runs = pd.read_csv("results/mirror-suite@quick/runs.csv")
    assert set(runs["status"]) == {"finished"}
    assert runs["score"].min() < 1
    assert "cannot draw" not in output


@pytest.mark.parametrize("kind", ["encoding", "optimizer", "task"])
@pytest.mark.parametrize("name", ["my_idea", "MyIdea", "2d", "class", "random", "none", "Params"])
def test_awkward_names_work(command, kind, name):
    assert command("new", kind, name)[0] == 0
    project = tomllib.loads(Path(name, "pyproject.toml").read_text())["project"]
    module = project["entry-points"]["harness"][name]
    assert module.isidentifier()
    registry = Registry([Path(name, f"{module}.py")])
    assert registry.get(kind, name).cls.Params()


@pytest.mark.parametrize(
    ("name", "said"),
    [
        *((name, "cannot name a package") for name in ("../up", "a/b", "a\\b", ".", "", "a b")),
        *((name, "cannot name a package") for name in ("é", "a:b", "a-", "a\n", "a" * 41)),
        *((name, "already registered") for name in ("hyperneat", "HyperNEAT", "walking-gait")),
        *((name, "would hide") for name in ("harness", "plugins")),
    ],
)
def test_other_names_are_refused(command, tmp_path, name, said):
    status, output = command("new", "encoding", name)
    assert (status, said in output) == (2, True), output
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten(command):
    command("new", "encoding", "mine")
    Path("mine/harness_mine.py").write_text("my work")
    status, output = command("new", "task", "mine")
    assert (status, "already exists" in output) == (2, True)
    assert Path("mine/harness_mine.py").read_text() == "my work"
