import numpy as np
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
from PIL import Image


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """A partial suite with awkward labels, a failure, a sweep, a ranking and a transfer."""
    rng = np.random.default_rng(0)
    single = experiment(
        {SCRIPT: -rng.uniform(5, 6, 6), FORMULA: [1, 2, 3, 4, FAILS, PENDING], MATH: rng.random(6)},
        "../Up",
        claims=[claim(SCRIPT, "better", -1.5, metric="train/error")],
        lines={MATH: 2.0},
        note="A small budget\x1b[2J",
        family="<i>all</i>",
    )
    sweep = experiment(
        {MATH: rng.uniform(1, 2, (3, 6)), "fit": rng.uniform(5, 6, (3, 6))},
        "noise",
        sweep=[{"noise": level} for level in (0.1, 0.5, 1.0)],
        methods={"fit": {"uses_target": True}},
        claims=[claim(MATH, "not-better", "fit", margin="20%")],
    )
    folder = tmp_path_factory.mktemp("report")
    Image.new("RGB", (900, 600), "teal").save(folder / "work.png")
    found = results(
        single,
        sweep,
        extra=lambda score: {"transfer/size_33/error": 3 * score},
        pictures=[folder / "work.png"],
    )
    return written_to(found, folder / "out")
