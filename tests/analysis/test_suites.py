"""The shipped suites say what they are meant to."""

import subprocess
import sys

import pytest
from analysis.synthetic import PENDING, results
from lab import plan

from harness.analysis.diagnostics import diagnostics_table
from harness.analysis.samples import gather
from harness.suite.documents import shipped_suites

SUITES = ["complexity", "scalability", "fracture", "dispute"]
UNTUNED = shipped_suites()["leaderboard"].with_suffix("") / "untuned.toml"


def experiments(suite, profile=None):
    return {each.name: each for each in plan(suite, profile).experiments}


def can_be_judged(claim, experiment):
    least = claim.min_budget
    return experiment.population >= least.population and experiment.generations >= least.generations


@pytest.mark.parametrize("suite", SUITES)
def test_claims_are_judged_at_the_papers_budgets_only(suite):
    for profile in (None, "paper", "quick"):
        for name, experiment in experiments(suite, profile).items():
            small_gait = name == "gait" and profile != "paper"
            judged = {can_be_judged(claim, experiment) for claim in experiment.claims}
            assert judged == {profile != "quick" and not small_gait}
            assert ("budget" in experiment.note) == small_gait


@pytest.mark.parametrize(("suite", "with_transfer"), [("dispute", None), (UNTUNED, "visual")])
def test_the_papers_runs_are_reused(suite, with_transfer):
    papers = experiments("scalability") | experiments("fracture")
    stored = {key for each in papers.values() for cell in each.cells for key in cell.keys}
    for experiment in experiments(suite).values():
        for cell in experiment.cells:
            is_papers = cell.method in ("hyperneat", "wavelet") and cell.point != "steering=world"
            if is_papers and experiment.name in (*papers, "details"):
                assert set(cell.keys) <= stored or experiment.name == with_transfer


@pytest.mark.parametrize("suite", ["complexity", "scalability"])
@pytest.mark.parametrize("profile", ["longer", "mujoco"])
def test_the_gaits_claims_have_stand_ins_at_our_budget(suite, profile):
    [gait] = plan(suite, profile, only=["gait"]).experiments
    assert (gait.population, gait.generations, len(gait.seeds)) == (50, 100, 10)
    assert all(c.stand_in(50, 100) and not can_be_judged(c, gait) for c in gait.claims)


def test_the_disputes_details_add_up_to_the_canonical_preset():
    methods = {each.label: each.params for each in experiments("dispute")["details"].methods}
    paper, canonical = methods.pop("hyperneat"), methods.pop("canonical")
    changes = [(k, v) for params in methods.values() for k, v in params.items() if v != paper[k]]
    assert len(changes) == len(dict(changes))
    assert paper | dict(changes) == canonical | {"preset": "paper"}


def test_the_analysis_loads_no_store_engine_or_plugin():
    unwanted = "{'mlflow', 'harness.engine', 'harness_plugins'}"
    code = f"import sys, harness.reporting; print({unwanted} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("suite", SUITES)
def test_every_limited_method_has_its_complexity_diagnosed(suite):
    for each in experiments(suite, "quick").values():
        pending = {method.label: [[PENDING]] for method in each.methods}
        table = diagnostics_table(gather(results((each, pending))))
        limited = {m.params["preset"] for m in each.methods if m.plugin == "hyperneat-limited"}
        assert table[table["diagnostic"] == "complexity"]["method"].nunique() == len(limited)
