import csv
import io
import pickle
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from analysis.synthetic import (
    FAILS,
    FORMULA,
    MATH,
    PENDING,
    SCRIPT,
    claim,
    experiment,
    results,
    written_to,
)
from rich.console import Console

from harness.analysis import featured_runs
from harness.analysis.study import Study
from harness.reporting import Report, print_report
from harness.reporting.files import file_stem, to_csv
from harness.reporting.headlines import headline
from harness.reporting.latex import to_latex
from harness.reporting.tables import experiment_tables, overview_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

LEVELS = [{"k": level} for level in range(9)]


def printed(report):
    console = Console(file=io.StringIO(), width=80)
    print_report(report, console)
    return console.file.getvalue()


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_tables(report):
    assert (report.failed, report.pending) == (1, 1)
    row = report.summary.set_index("method").loc[FORMULA]
    assert row[["seeds", "missing", "failed", "mean"]].tolist() == [4, 2, 1, 2.5]
    assert row["high"] == pytest.approx(4.5543, abs=1e-4)
    assert list(report.claims["verdict"]) == ["supported", "contradicted"]
    assert report.transfer.set_index("method").loc[FORMULA, "mean"] == 7.5


def test_csv_keeps_text_as_text_and_numbers_as_numbers(report):
    runs = read_csv(report.folder / "runs.csv")
    assert " ".join(list(runs[0])[:10]) == (
        "experiment method point seed status score evaluations cpu_seconds reused run_id"
    )
    assert {run["method"] for run in runs} == {SCRIPT, f"'{FORMULA}", MATH, "fit"}
    assert [run["reused"] for run in runs[:2]] == ["true", "false"]
    assert float(runs[0]["score"]) == report.runs["score"][0] < 0
    assert read_csv(report.folder / "claims.csv")[0]["than"] == "-1.5"
    assert (report.folder / "runs.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_figures_stay_in_their_folder_in_both_formats(report):
    files = {path for paths in report.figures.values() for path in paths}
    assert files == set((report.folder / "figures").iterdir())
    assert {path.name for path in report.figures["noise"]} == {
        f"noise-{name}.{kind}"
        for name in ("sweep", "curves", "anytime", "seeds", "costs")
        for kind in ("png", "pdf")
    }


def test_file_names_never_collide():
    labels = ["a b", "a-b", "A-b", "a/b", "á-b", "..", "波", "浪", "x" * 99, "x" * 100]
    stems = {file_stem(label).lower() for label in labels}
    assert len(stems) == len(labels)
    assert all(stem.replace("-", "").isalnum() and stem.isascii() for stem in stems)


def test_latex_is_escaped_and_marks_the_best(report):
    text = (report.folder / "tables.tex").read_text(encoding="utf-8")
    assert r"\_\'{e} \$\textbackslash{}bad\{ 50\% {[}/red{]} \harnessletter{波}{6CE2} & " in text
    assert r"=1+1 & 2.50 & 0.446 to 4.55" in text and "4 (1 failed, 1 to run)" in text
    overview = text.partition("../Up: error")[0]
    assert r"\label{tab:made-up-overview}" in overview and overview.count(r"\textbf") == 4


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex is on PATH")
def test_pdflatex_sets_any_label_within_the_page(tmp_path):
    labels = ["σ ≤ 0.5 µ±Ω", "波Жą", "«ð🧬e\u0301", MATH, "[x] *", "Łøß ç ő İ ² … § °"]  # noqa: RUF001
    wide = experiment({label: np.full((9, 5), 1e-5 / 3) for label in labels}, "β", LEVELS)
    study = Study(results(wide, experiment({label: [1, 2] for label in labels}, note="a ≥ b")))
    shown = [overview_table(study), *experiment_tables(study, wide[0])]
    (tmp_path / "tables.tex").write_bytes(to_latex(shown))
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}"
    (tmp_path / "paper.tex").write_text(document + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


def test_no_label_reads_back_as_missing():
    labels = ["NA", "None", "null", "nan", "N/A", "<NA>", "#N/A", "NAS", "na"]
    read = pd.read_csv(io.BytesIO(to_csv(pd.DataFrame({"method": labels}))))["method"]
    assert [label.removeprefix("'") for label in read] == labels
    assert list(read[-2:]) == labels[-2:]


def test_the_terminal_tells_all_in_80_columns(report):
    text = printed(report)
    assert max(map(len, text.splitlines())) <= 80 and "\x1b" not in text
    for expected in (
        *(
            SCRIPT,
            MATH,
            "4 (1 failed, 1 to run)",
            "population 10 × 8 generations × 6 seeds",
            "A small budget",
        ),
        *("supported", "contradicted", "Breaking point", "Ranking: <i>all</i>", "size=33"),
        *("ValueError: <b>[red]boom", "52 of 54 runs finished, 1 failed, 1 not yet run"),
    ):
        assert expected in text


def test_a_notebook_shows_the_tables(report):
    html = report._repr_html_()
    assert "4 (1 failed, 1 to run)" in html and "&lt;script&gt;" in html and SCRIPT not in html
    assert "1 failed" in repr(report)


@pytest.mark.parametrize("outcome", [PENDING, FAILS])
def test_no_finished_run(outcome, tmp_path):
    made = experiment({"a": [outcome] * 2}, claims=[claim("a", "better", 1)], family="f")
    report = written_to(results(made), tmp_path)
    assert "none of 2 runs finished" in printed(report)
    assert "nothing to draw" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert list(report.claims["verdict"]) == ["inconclusive"]
    assert report.summary[["seeds", "missing"]].to_numpy().tolist() == [[0, 2]]


def test_one_seed_with_huge_scores_on_a_sweep_of_words(tmp_path):
    scores = {"a": [[1.7e308], [-1.7e308]], "b": [[PENDING], [1.0]]}
    made = experiment(scores, sweep=[{"kind": "x"}, {"kind": "y"}], generations=1)
    report = written_to(results(made), tmp_path)
    assert "one seed" in printed(report) and report.summary["low"].isna().all()
    assert list(pd.read_csv(tmp_path / "claims.csv"))[:3] == ["experiment", "claim", "verdict"]


def test_a_new_report_removes_only_the_last_ones_files(report, tmp_path):
    out = shutil.copytree(report.folder, tmp_path / "out")
    (out / "runs.csv").unlink()  # so there is nothing to keep
    (out / "figures" / "mine-curves.png").touch()
    (out / "notes.csv").touch()
    written_to(results(experiment({"a": [PENDING]})), out)
    assert [path.name for path in (out / "figures").iterdir()] == ["mine-curves.png"]
    assert {path.stem for path in out.glob("*.csv")} == {"claims", "notes", "runs", "summary"}


@pytest.mark.parametrize(("minimize", "scores"), [(True, [1, 3, 7]), (False, [5, 3, 7])])
def test_the_best_and_the_median_run_are_featured(minimize, scores):
    middle = {"a": [4, 1, FAILS, 3, 5, 2], "b": [7] + [PENDING] * 5, "c": [FAILS] * 6}
    sweep = {
        label: [[9] * 6, row, [9] * 6] if label != "c" else [row] * 3
        for label, row in middle.items()
    }
    found = results(experiment(sweep, sweep=[{"k": k} for k in range(3)], minimize=minimize))
    assert list(found.runs.set_index("run_id").loc[featured_runs(found), "score"]) == scores


def test_an_encoding_that_cannot_transfer_lacks_nothing():
    made = experiment({"able": [1, 2], "unable": [3, 4]})
    study = Study(results(made, extra=lambda s: {"transfer/size_3/error": s} if s < 3 else {}))
    assert experiment_tables(study, made[0])[-1].rows[1] == ["unable", "cannot transfer"]


def test_crossed_encodings_and_optimisers_are_shown_as_a_grid():
    methods = {
        f"{plugin}[optimizer={name}]": {"plugin": plugin, "params": {"optimizer": {"plugin": name}}}
        for plugin in ("dct", "direct", "net")
        for name in ("ga", "snes", "cma-es", "open-es")
    }
    scores = {label: [n] for n, label in enumerate([*methods, "neat"])}
    made = experiment(scores, methods=methods)
    grid = experiment_tables(Study(results(made)), made[0])[1]
    assert grid.header == ["encoding", "ga", "snes", "cma-es", "open-es"]
    assert grid.rows[1:] == [["direct", *"4567"], ["net", "8", "9", "10", "11"]]


def test_the_terminal_is_short_at_a_budget_that_no_claim_accepts():
    costly = [claim("a", "better", "b", min_budget={"population": 99})] * 3
    scores = {"a": [3, 4, 5], "b": [1, 2, 3], "c": [2, 3, 4]}
    report = Report(results(*(experiment(scores, name, claims=costly) for name in "xyz")))
    report.kept_in = None
    lines = printed(report).splitlines()
    assert len(lines) <= 26 and [line.split()[0] for line in lines[5:8]] == ["b", "c", "a"]
    assert lines[-1] == "27 runs finished. 9 of 9 claims cannot be judged: the budget is too small."


STEADY = np.arange(10.0, 20)


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        (
            {"b": 2 * STEADY, "a": STEADY},
            "a leads with a mean error of 14.5, which is 50% lower than the 29 of b. "
            "Its lead over every other method is statistically clear.",
        ),
        ({"b": STEADY[::-1] + 1, "a": STEADY}, "not certain: its lead over b could be chance."),
        (
            {"b": [9] * 4, "a": [1] * 4},
            "9 times lower than the 9 of b. That is not certain: it takes 5 seeds",
        ),
        ({"b": [-1], "a": [-3]}, "which is 2 lower than the -1 of b"),
        ({"a": [0] * 5, "b": [0] * 5}, "a and b share the lead, with a mean error of 0."),
        ({"a": [2], "b": [PENDING]}, "a, the only contender, has a mean error of 2."),
        ({"a": [1] + [FAILS] * 9, "b": STEADY}, "Failed runs count against a."),
        (
            {"a": [STEADY, STEADY, STEADY], "b": [2 * STEADY, STEADY[::-1] + 1, STEADY / 2]},
            "a leads at 2 of 3 points, and that is statistically clear at 1. At k=1 it has a mean "
            "error of 14.5, which is 6.5% lower than the 15.5 of b. Other leaders: b at 1.",
        ),
    ],
)
def test_the_headline_says_who_leads_by_how_much_and_how_surely(scores, words):
    made = experiment(scores, sweep=LEVELS[:3] if np.ndim(scores["a"]) == 2 else None)
    assert words in headline(Study(results(made)), made[0])


def test_a_report_can_be_pickled(report):
    assert pickle.loads(pickle.dumps(report)).summary.equals(report.summary)
