import subprocess
import sys

import pytest
from analysis.synthetic import claim, experiment

from harness.api.errors import BadInput
from harness.api.validation import validate
from harness.suite.claim_checks import check_claims
from harness.suite.claims import Claim, Complexity

NOISE = [{"noise": level} for level in (0.0, 0.5, 1.0)]


def swept(*claims):
    scores = {"wavelet": [[1]] * 3, "hyperneat": [[1]] * 3}
    return experiment(scores, sweep=NOISE, lines={"centre": 3.0}, claims=list(claims))[0]


@pytest.mark.parametrize(
    ("wanted", "levels"),
    [(1, [1.0]), ([0, 0.5], [0.0, 0.5]), ({"from": 0.1}, [0.5, 1.0]), ({"to": 0.5}, [0.0, 0.5])],
)
def test_a_claim_selects_points_and_survives_json(wanted, levels):
    stated = claim("wavelet", "better", 2, at={"noise": wanted}, min_budget={"population": 5})
    assert [point["noise"] for point in NOISE if stated.covers(point)] == levels
    assert Claim.model_validate_json(stated.model_dump_json(by_alias=True)) == stated
    check_claims(swept(stated), "s.toml: x", profiled=False)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"method": "wavlet"}, r"claims\[1\]\.method: .*did you mean 'wavelet'"),
        ({"than": "center"}, r"claims\[1\]\.than: .*did you mean 'centre'"),
        ({"than": "wavelet"}, r"\.than: .*itself"),
        ({"at": {"nose": 0.5}}, r"\.at\.nose: .*did you mean 'noise'"),
        ({"at": {"noise": [0.5, 0.7]}}, r"\.at\.noise: .*0\.7; choose from 0\.0, 0\.5, 1\.0"),
        ({"at": {"noise": {"from": 2}}}, r"\.at\.noise: no sweep point"),
        ({"metric": "genome/hidden_nodes"}, r"\.is: .*above, below"),
        ({"metric": "test/fitness", "than": "centre"}, r"\.metric: .*level of the score"),
        ({"metric": "error"}, r"\.metric: .*test/error"),
        ({"metric": "cpu_second"}, r"\.metric: .*did you mean 'cpu_seconds'"),
        ({"metric": "evaluations_to_level"}, r"\.metric: .*names no level"),
        ({"margin": "20"}, r"\.margin: .*'20%'"),
        ({"margin": -1}, r"\.margin: .*too small"),
        ({"margin": "0.5x"}, r"\.margin: .*too small"),
        ({"is": "equivalent"}, "needs a margin"),
        ({"at": {"noise": {"min": 1}}}, r"\.at: .*no range"),
        ({"at": {"noise": []}}, r"\.at: .*empty"),
    ],
)
def test_a_bad_claim_names_its_key_and_the_fix(keys, message):
    good = {"text": "", "method": "wavelet", "is": "better", "than": "hyperneat"}
    with pytest.raises(BadInput, match=message):
        claims = [validate(Claim, table, "claim") for table in (good, good | keys)]
        check_claims(swept(*claims), "s.toml: x", profiled=False)


def test_a_profile_may_drop_a_point_but_not_misspell_a_parameter():
    check_claims(swept(claim("wavelet", "better", 2, at={"noise": 0.7})), "x", profiled=True)
    with pytest.raises(BadInput, match="not in the sweep"):
        check_claims(swept(claim("wavelet", "better", 2, at={"nose": 1})), "x", profiled=True)


def test_claims_import_nothing_heavy():
    code = (
        "import sys, harness.suite.claims; print({'pandas', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_misspelt_limit_is_refused():
    asked = Complexity(parameter="cup", plugins=["some"])
    made, _ = experiment({"a": [1]}, methods={"a": {"params": {"cap": 1}}}, complexity=asked)
    with pytest.raises(BadInput, match=r"x\.complexity\.parameter: .*did you mean 'cap'"):
        check_claims(made, "x", profiled=False)
