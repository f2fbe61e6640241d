import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from analysis.synthetic import FAILS, claim, experiment, results

from harness.analysis import mean_curves
from harness.analysis.study import Study
from harness.reporting import method_looks
from harness.reporting.figures.curves import draw_curves

NEVER = 99


def test_a_run_that_ends_early_keeps_its_last_value():
    found = results(experiment({"a": [1, 2]}))
    errors = {"short": [4.0, 2.0], "long": [8.0, 6.0, 4.0, 0.0]}
    found = replace(found, read_curves=lambda run: np.rec.fromarrays([errors[run]], names="error"))
    assert mean_curves(found, list(errors), [1, 3, 9])["error"].mean.tolist() == [6, 3, 1]


def test_a_million_generations_that_were_never_run_take_no_memory():
    found = results(experiment({"fit": np.arange(100.0)}, generations=1_000_000))
    once = np.rec.fromarrays([[1.0], [1.0]], names="train/error,test/error")
    found = replace(found, read_curves=lambda run: once)
    tracemalloc.start()
    curves = mean_curves(found, found.runs["run_id"], [1, 1_000_000])
    [drawing] = draw_curves(found, Study(found).samples[0], method_looks(found.manifest))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6 and drawing.figure.axes[0].lines[0].get_xdata()[-1] == 1_000_000
    assert curves["test/error"].mean.tolist() == [1, 1]


def test_the_curves_have_a_row_for_each_run_and_generation():
    made = experiment({"a": [[1, FAILS], [2, 3]]}, sweep=[{"k": 1}, {"k": 2}], generations=4)
    curves = Study(results(made)).curves
    assert " ".join(curves) == (
        "experiment method point seed generation evaluations cpu_seconds train/error test/error "
        "genome/parameters"
    )
    last = curves[curves["generation"] == 4][["point", "seed", "evaluations", "test/error"]]
    assert last.to_numpy().tolist() == [["k=1", 0, 80, 1], ["k=2", 0, 80, 2], ["k=2", 1, 80, 3]]
    assert (
        len(curves) == 12 and Study(results(made, costs=False)).curves["cpu_seconds"].isna().all()
    )
    assert Study(results(experiment({"a": [FAILS]}))).curves.empty


def racing(hits, claims=(), minimize=True):
    """Each run spends 10 evaluations a generation, and reaches the level in the given one."""
    sign = 1 if minimize else -1
    scores = {label: [sign * (hit > 8) for hit in own] for label, own in hits.items()}
    made = experiment(scores, claims=list(claims), minimize=minimize, level=sign * 0.5)
    found, generations = results(made), np.arange(1, 9)
    at = dict(zip(found.runs["run_id"], np.concatenate(list(hits.values())), strict=True))

    def read(run):
        score, name = sign * (generations < at[run]) * 1.0, made[0].score.name
        fields = [score, score, 10.0 * generations, 0.1 * generations]
        return np.rec.fromarrays(fields, names=f"train/{name},test/{name},evaluations,cpu_seconds")

    return replace(found, read_curves=read)


@pytest.mark.parametrize("minimize", [True, False])
def test_the_share_of_runs_at_a_level_by_each_budget(minimize):
    found = racing({"a": [2, 4, 4, NEVER]}, minimize=minimize)
    study = Study(found)
    np.testing.assert_equal(list(study.runs["evaluations_to_level"]), [20, 40, 40, np.nan])
    assert study.summary["reached_level"].item() == 0.75
    *_, drawing = draw_curves(found, study.samples[0], method_looks(found.manifest))
    steps = drawing.figure.axes[0].lines[0].get_xydata().tolist()
    assert steps == [[10, 0], [20, 25], [40, 50], [40, 75], [80, 75]]


@pytest.mark.parametrize(
    ("own", "other", "margin", "expected"),
    [
        ([1, 2] * 5, [5, 6] * 5, "2x", "supported"),
        ([1, 2] * 5, [NEVER] * 10, "2x", "supported"),
        ([6, 7] * 5, [NEVER] * 10, "2x", "inconclusive"),
        ([1, 1] + [NEVER] * 8, [5, 6] * 5, 0, "inconclusive"),
        ([NEVER] * 10, [5, 6] * 5, 0, "contradicted"),
        ([NEVER] * 10, [NEVER] * 10, 0, "inconclusive"),
    ],
)
def test_a_run_that_never_reaches_the_level_needs_at_least_its_budget(own, other, margin, expected):
    stated = claim("a", "better", "b", margin=margin, metric="evaluations_to_level")
    assert Study(racing({"a": own, "b": other}, [stated])).claims["verdict"].item() == expected
