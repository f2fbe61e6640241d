import tracemalloc
from dataclasses import replace

import numpy as np
from analysis.synthetic import experiment, results

from harness.analysis import mean_curves
from harness.reporting import write_report


def test_a_run_that_ends_early_keeps_its_last_value():
    found = results(experiment({"a": [1, 2]}))
    errors = {"short": [4.0, 2.0], "long": [8.0, 6.0, 4.0, 0.0]}
    found = replace(found, read_curves=lambda run: np.rec.fromarrays([errors[run]], names="error"))
    assert mean_curves(found, list(errors), [1, 3, 9])["error"].mean.tolist() == [6, 3, 1]


def test_a_million_generations_that_were_never_run_take_no_memory(tmp_path):
    found = results(experiment({"fit": np.arange(100.0)}, generations=1_000_000))
    once = np.rec.fromarrays([[1.0], [1.0]], names="train/error,test/error")
    found = replace(found, read_curves=lambda run: once)
    tracemalloc.start()
    curves = mean_curves(found, found.runs["run_id"], [1, 1_000_000])
    report = write_report(found, tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6 and report.figures["trial"]
    assert curves["test/error"].mean.tolist() == [1, 1]
