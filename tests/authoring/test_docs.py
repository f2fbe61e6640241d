"""The manual's code is taken from its pages and run."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from harness.checks import encodings, optimizers, tasks
from harness.store.index import Index
from harness.store.links import comparison_links
from harness.store.location import Location
from harness.store.tracking import open_store

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.S | re.M)


@pytest.fixture
def follow(command, install):
    """Saves each block that names its file and gives each command. Returns their outputs."""

    def give(program, *words):
        if program == "pip":
            return install(words[-1])
        if program == "python":
            return subprocess.check_output([sys.executable, *words], text=True)
        if words == ("ui",):  # it would serve for ever, and has a test of its own
            with open_store(Location.find()) as store:
                return comparison_links(Index(store), "")
        smaller = ["--seeds", 1, "--workers", 1] if words[0] == "run" else []
        status, output = command(*words, *smaller)
        assert status == 0, output
        return output

    def follow(page):
        outputs = []
        for language, text in blocks(page):
            if language == "sh":
                outputs += [give(*shlex.split(line)) for line in text.splitlines()]
            elif name := re.match(r"# (\S+)\n", text):
                Path(name[1]).write_text(text)
        return outputs

    return follow


def test_the_tutorial(follow, command, capsys, empty_database):
    assert len(blocks("tutorial.md")[0][1].splitlines()) <= 4
    shutil.copy(empty_database, ".")
    outputs = follow("tutorial.md")
    assert "scalability@quick/visual" in outputs[3]
    assert "4 reused from the store, 1 to run" in outputs[5]
    runs = pd.read_csv("results/scalability@quick/runs.csv")
    assert {"hyperneat", "my-idea"} < set(runs["method"])
    assert "climber" in outputs[-2]
    assert re.search(r"^Plane +\d", outputs[-1], re.M)

    run = runs[runs["method"] == "my-idea"].iloc[0]
    assert command("show", run.run_id, "--out", "results/show/ID")[0] == 0
    assert Path("results/show/ID/activations.png").exists()
    exec(blocks("formats.md")[0][1], {})
    assert 0 < float(capsys.readouterr().out.split()[-1]) < 22


def test_the_plugin_reference(follow):
    assert follow("plugins.md")[0].endswith("12 passed, 0 skipped\n")
    text = (DOCS / "plugins.md").read_text("utf-8")
    assert all(check.name in text for check in encodings.CHECKS + optimizers.CHECKS + tasks.CHECKS)


def test_the_parameter_reference_is_current():
    generated = runpy.run_path(str(DOCS / "make_parameters.py"))["render"]()
    assert (DOCS / "parameters.md").read_text("utf-8") == generated, (
        "run python docs/make_parameters.py"
    )
