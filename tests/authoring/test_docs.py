"""The manual's code is taken from its pages and run."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest

from harness.checks import encodings, optimizers, tasks
from harness.store.index import Index
from harness.store.links import comparison_links
from harness.store.location import Location
from harness.store.tracking import open_store

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, half=0):
    text = (DOCS / page).read_text("utf-8").split("## From an idea to a paper's tables")[half]
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M)


@pytest.fixture
def follow(command, install, monkeypatch):
    """Saves each block that names its file and gives each command. Returns their outputs."""

    def give(program, *words):
        if program == "pip":
            return install(words[-1])
        if program == "cd":
            return monkeypatch.chdir(*words)
        if program in ("mkdir", "cp"):
            return subprocess.check_call([program, *words])
        if program == "python":
            return subprocess.check_output([sys.executable, *words], text=True)
        if words == ("ui",):  # it would serve for ever, and has a test of its own
            with open_store(Location.find()) as store:
                return comparison_links(Index(store), "")
        smaller = ["--seeds", 1, "--workers", 1] if words[0] in ("run", "tune") else []
        smaller += ["--trials", 2] if words[0] == "tune" else []
        status, output = command(*words, *smaller)
        assert status == 0, output
        return output

    def follow(page, half=0):
        outputs = []
        for language, text in blocks(page, half):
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


def test_from_an_idea_to_a_papers_tables(follow, empty_database):
    assert len(blocks("tutorial.md", 1)[1][1].splitlines()) < 25
    shutil.copy(empty_database, ".")
    outputs = follow("tutorial.md", 1)
    assert "5 reused from the store, 1 to run" in outputs[-1]
    assert "Tuned with 2 trials each" in outputs[-1] and "Not tuned: cppn" in outputs[-1]
    assert pd.read_csv("results/tuned/claims.csv")["declared"].tolist() == [True] + [False] * 5
    assert "no-waves" in Path("results/tuned/tables.tex").read_text()
    assert any(Path("results/tuned/figures").glob("*.pdf"))


def test_the_same_in_a_jupyter_kernel(tmp_path, empty_database):
    shutil.copy(empty_database, tmp_path)
    steps = """
table = {"task": {"plugin": "bit-mirroring", "size": 3}, "methods": {"hyper": {"plugin": Hyper}}}
suite = {"population": 20, "generations": 5, "seeds": 2, "experiments": {"mirror": table}}
harness.tune(suite, trials=2, seeds=1, out="tuned.toml", workers=1)
harness.run("tuned.toml", plugins=Hyper, workers=1, seeds=1)
"""
    again = 'list(harness.run("tuned.toml", plugins=Hyper, quiet=True, figures=False).runs.reused)'
    definition = blocks("tutorial.md", 1)[0][1]
    cells = [*map(nbformat.v4.new_code_cell, [definition, steps, definition, again])]
    cells = nbclient.execute(nbformat.v4.new_notebook(cells=cells), cwd=tmp_path).cells
    assert "<table" in cells[1].outputs[-1].data["text/html"]
    assert [output.data["text/plain"] for output in cells[3].outputs] == ["[True, False]"]


def test_the_plugin_reference(follow):
    assert follow("plugins.md")[0].endswith("12 passed, 0 skipped\n")
    text = (DOCS / "plugins.md").read_text("utf-8")
    assert all(check.name in text for check in encodings.CHECKS + optimizers.CHECKS + tasks.CHECKS)


@pytest.mark.parametrize("page", ["parameters", "api"])
def test_a_generated_reference_is_current(page):
    generated = runpy.run_path(str(DOCS / f"make_{page}.py"))["render"]()
    assert (DOCS / f"{page}.md").read_text("utf-8") == generated, f"run python docs/make_{page}.py"


def test_every_page_is_listed_and_every_link_leads_somewhere():
    readme, pages = DOCS.parent / "README.md", sorted(DOCS.glob("*.md"))
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme.read_text()] == []
    linked = set()
    for page in [readme, DOCS.parent / "CHANGELOG.md", *pages]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            linked.add(target := (page.parent / (file or page.name)).resolve())
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", prose(target), re.M)
                anchors = [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
                assert anchor.removesuffix("-1") in anchors, f"{page.name}: {file}#{anchor}"
    assert set((DOCS / "images").iterdir()) <= linked


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)
