"""A report's folder never loses results, and never holds part of a file."""

import io
import resource
import signal
from dataclasses import replace

import pandas as pd
import pytest
from analysis.synthetic import FAILS, experiment, results, written_to
from rich.console import Console

import harness
from harness.reporting import print_report


def write(folder, names="xy", methods="ab", seeds=3, **keys):
    """Failed runs count as results, and leave nothing slow to draw."""
    scores = {label: [FAILS] * seeds for label in methods}
    return written_to(results(*(experiment(scores, name, **keys) for name in names)), folder)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("change", "missing"),
    [
        ({"names": "x"}, "the experiment y"),
        ({"methods": "ac"}, "the method b"),
        ({"seeds": 2}, "4 further runs of x and y"),
        ({"generations": 2}, "the budgets 10 × 8 of x and 10 × 8 of y"),
    ],
)
def test_a_report_that_would_lose_results_is_kept(change, missing, tmp_path):
    write(tmp_path)
    before = contents(tmp_path)
    (tmp_path / "mine.txt").touch()
    console = Console(file=io.StringIO(), width=80)
    print_report(write(tmp_path, **change), console)
    assert contents(tmp_path / "earlier-1") == before and (tmp_path / "mine.txt").exists()
    assert str(tmp_path / "earlier-1" / "report.html") in console.file.getvalue()

    assert write(tmp_path, **change).kept_in is None
    assert f"leaves out {missing}." in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_report_that_grows_keeps_nothing_and_none_is_kept_twice(tmp_path):
    *_, report = reports = [write(tmp_path, seeds=seeds) for seeds in (2, 3, 2, 3, 2, 3)]
    assert [each.kept_in for each in reports[2::2]] == [tmp_path / "earlier-1"] * 2
    assert [path.name for path in tmp_path.glob("earlier*")] == ["earlier-1"]
    assert not report.left_out and len(pd.read_csv(tmp_path / "earlier-1" / "runs.csv")) == 12


def test_a_full_disk_leaves_the_last_report_and_blames_the_folder(tmp_path):
    write(tmp_path)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(harness.Stopped, match=f"cannot write the report to {tmp_path}"):
            write(tmp_path, names="x", seeds=300)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == before
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["figures"]


def test_a_page_names_the_experiments_that_its_command_left_out(tmp_path):
    found = results(experiment({"a": [FAILS]}, "x"))
    suite = found.manifest.model_copy(update={"text": "[experiments.x]\n[experiments.y]"})
    written_to(replace(found, manifest=suite), tmp_path)
    assert "did not run: y." in (tmp_path / "report.html").read_text(encoding="utf-8")
