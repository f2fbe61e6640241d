import subprocess
from pathlib import Path

import pytest
from lab import COMMAND, plan, suite_text

import harness
from harness.engine import machine
from harness.suite.documents import shipped_suites


def labels(plan):
    return [(run.method, run.point, run.seed, run.key) for run in plan.runs()]


@pytest.mark.parametrize("profile", [None, "quick", "paper"])
@pytest.mark.parametrize("name", shipped_suites())
def test_shipped_suites_are_valid(name, profile):
    assert all(experiment.cells for experiment in plan(name, profile).experiments)


def test_the_fracture_suite_has_the_papers_runs():
    assert len({run.key for run in plan("fracture").runs()}) == 6440


def test_sweeps_give_every_combination_seed_by_seed(lab):
    method = 'a = { plugin = "climber", sweep = { sigma = [1, 0.5] } }'
    runs = list(plan(lab.write(method, extra="sweep = { size = [2, 3], noise = [0, 0.1] }")).runs())
    assert [run.seed for run in runs] == [0] * 8 + [1] * 8
    assert {run.method for run in runs} == {"a[sigma=1.0]", "a[sigma=0.5]"}
    assert {run.point for run in runs} == {f"size={s},noise={n}" for s in "23" for n in (0.0, 0.1)}


def test_a_profile_merges_tables_and_replaces_lists(lab):
    extra = "sweep.size = [2, 3]\nprofiles.p = { sweep.size = [4], methods.a.sigma = 2, seeds = 1 }"
    [run] = plan(lab.write('a = { plugin = "climber", batch = 2 }', extra=extra), "p").runs()
    assert run.point == "size=4"
    assert (run.recipe.encoding.values["sigma"], run.recipe.encoding.values["batch"]) == (2, 2)


def test_a_method_overrides_the_task_for_itself_alone(lab):
    methods = 'a = { plugin = "climber" }\nb = { plugin = "climber", task = { size = 3 } }'
    runs = plan(lab.write(methods), seeds=1).runs()
    assert [run.recipe.task.values["size"] for run in runs] == [2, 3]


def test_a_file_as_people_save_it_is_the_same_suite(lab):
    method = '"é à" = { plugin = "climber", sigma = %s }'
    clean = labels(plan(lab.write(method % "1.0", extra="sweep.noise = [1.0]")))
    text = suite_text(method % "1", extra="sweep.noise = [1]", population="5.0")
    saved = lab.folder / "my süite.toml"
    saved.write_text(text, encoding="utf-8-sig", newline="\r\n")
    toys = lab.folder / "toys.py"
    toys.write_text(toys.read_text(), newline="\r\n")
    assert labels(plan(saved)) == clean


def test_added_encodings_take_parameters_and_skip_with_a_reason(lab):
    added = ["climber:sigma=2,fault=none", 'wavelet:preset="coded"', "least-squares"]
    made = plan(lab.write(), add=added, seeds=1)
    methods = [run.method for run in made.runs()]
    assert methods == ["a", "climber[sigma=2.0,fault=none]", "wavelet[preset=coded]"]
    assert made.notes == [
        "least-squares skips e: it needs a task with a target, and 'ones' has none"
    ]


@pytest.mark.parametrize(
    ("suite", "words"),
    [
        ({"methods": 'a = { plugin = "hyperneet" }'}, ["methods.a.plugin", "mean 'hyperneat'"]),
        ({"methods": 'a = { plugin = "climber", sigm = 1 }'}, ["a.sigm", "mean 'sigma'"]),
        ({"methods": 'a = { plugin = "climber", sigma = "1" }'}, ["a.sigma", "a number"]),
        ({"methods": 'a = { plugin = "climber", sigma = nan }'}, ["a.sigma", "finite"]),
        ({"methods": 'a = { plugin = "wavelet", preset = "codd" }'}, ["a.preset", "mean 'coded'"]),
        ({"methods": 'a = { plugin = "hyperneat-limited" }'}, ["a.max_hidden", "required"]),
        ({"methods": 'a = { plugin = "least-squares" }'}, ["methods.a", "target"]),
        ({"methods": 'a = { plugin = "climber", task.siz = 1 }'}, ["a.task.siz", "mean 'size'"]),
        ({"methods": 'a = "climber"'}, ["methods.a", "a table"]),
        ({"methods": ""}, ["methods", "none"]),
        ({"task": 'plugin = "one"'}, ["task.plugin", "mean 'ones'"]),
        ({"task": 'plugin = "target-weights", matrix = "no.csv"'}, ["task.matrix", "no.csv"]),
        ({"task": 'plugin = "target-weights-noise", noise = 2'}, ["task.noise", "1"]),
        ({"task": 'plugin = "ones", size = 20000'}, ["connections", "limit"]),
        (
            {"task": 'plugin = "target-weights", matrix=[[1]], sources=[[0]], targets=[[99]]'},
            ["coordinates"],
        ),
        ({"extra": "sweep.nois = [1]"}, ["sweep.nois", "mean 'noise'"]),
        ({"extra": "sweep.noise = [1, 1.0]"}, ["sweep", "noise=1.0 appears twice"]),
        ({"extra": "sweep.noise = []"}, ["sweep.noise", "at least 1"]),
        ({"extra": "generation = 3"}, ["e.generation", "mean 'generations'"]),
        ({"extra": "= 3"}, ["TOML", "line 7"]),
        ({"population": 0}, ["e.population", "greater"]),
        ({"population": "true"}, ["e.population", "a number"]),
        ({"seeds": 10**12}, ["runs", "limit"]),
        ({"extra": "a." * 50_000 + "a = 1"}, ["line 7", "50 parts"]),
        ({"extra": "x = { " + '"a b" . ' * 9000 + "a = 1 }"}, ["line 7", "50 parts"]),
        (
            {"extra": f"transfer = {{ size = {[*range(640)]}, noise = {[*range(640)]} }}"},
            ["409,600"],
        ),
        (
            {"methods": 'a = { plugin = "wavelet", optimizer = "ga" }'},
            ["a.optimizer", "own search"],
        ),
        (
            {"methods": 'a = { plugin = "dct", optimizer = "sness" }'},
            ["a.optimizer", "mean 'snes'"],
        ),
        ({"methods": 'a = { plugin = "dct", optimizer.sigma = 1 }'}, ["a.optimizer", "plugin ="]),
        (
            {"methods": 'a = { plugin = "dct", optimizer = { plugin = "ga", sigm = 1 } }'},
            ["a.optimizer.sigm", "mean 'sigma'"],
        ),
        ({"extra": "#" * 1_000_001}, ["bytes", "limit"]),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_bad_input_names_the_file_the_key_and_the_fix(lab, suite, words):
    with pytest.raises(harness.BadInput) as error:
        plan(lab.write(**suite))
    assert all(word in str(error.value) for word in ["toy.toml", *words]), error.value


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["scalabilty"], "did you mean 'scalability'"),
        (["scalability", "--profile", "quik"], "did you mean 'quick'"),
        (["scalability", "--only", "gate"], "unknown experiment 'gate'"),
        (["scalability", "--plugin", "toy.py"], "did you mean 'toys.py'"),
        (["toy.toml"], "methods.a: 'climber' does not fit: it wants a rounder substrate"),
    ],
)
def test_the_command_refuses_bad_input_before_any_work(lab, arguments, words):
    lab.write('a = { plugin = "climber", fault = "declines" }')
    (lab.folder / "mlflow.db").unlink()
    done = subprocess.run([*COMMAND, "run", *arguments], capture_output=True, text=True)
    assert done.returncode == 2
    assert words in done.stderr and "Traceback" not in done.stderr
    assert not (lab.folder / "mlflow.db").exists()


def test_a_dry_run_lists_and_estimates_but_stores_nothing(lab, capsys):
    lab.write()
    (lab.folder / "mlflow.db").unlink()
    assert lab.run(dry_run=True) is None
    output = capsys.readouterr().out
    assert "2 to run" in output and "Estimated time" in output
    assert not (lab.folder / "mlflow.db").exists() and not (lab.folder / "out").exists()


def test_a_run_that_cannot_fit_in_memory_is_refused(lab, monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 2e9)
    with pytest.raises(harness.BadInput, match=r"needs about 5\.0 GB of memory, of 2\.0 GB"):
        plan(lab.write(task='plugin = "ones", size = 1000', population=500))
    lab.write('a = { plugin = "climber", batch = 200_000_000 }')
    with pytest.raises(harness.BadInput, match=r"more than the 2\.0 GB of memory"):
        lab.run()


def test_an_optimiser_is_swept_added_and_part_of_the_key(lab):
    method = 'a = { plugin = "dct", sigma = 0.3, sweep.optimizer = ["ga", "snes"] }'
    added = ["dct", "dct:optimizer=ga,sigma=0.3", "dct:optimizer={plugin=ga,sigma=0.1},sigma=2"]
    runs = list(plan(lab.write(method), add=added, seeds=1).runs())
    assert [run.method for run in runs[:3]] == ["a[optimizer=ga]", "a[optimizer=snes]", "dct"]
    chosen = [run.recipe.encoding.values["optimizer"] for run in runs]
    assert [each["plugin"] for each in chosen] == ["ga", "snes", "auto", "ga", "ga"]
    assert [chosen[place]["sigma"] for place in (0, 1, 4)] == [0.3, 0.3, 0.1]
    assert runs[0].key == runs[3].key and len({run.key for run in runs}) == 4


def test_the_example_in_the_docs_has_the_runs_that_it_says(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "suites.md").read_text(encoding="utf-8")
    (tmp_path / "example.toml").write_text(page.split("```toml")[1].split("```")[0])
    assert len(list(plan(tmp_path / "example.toml").runs())) == 100


@pytest.mark.parametrize("mistake", ['score = "error"', "substrate = []", "reference_lines = None"])
def test_a_task_with_a_wrong_attribute_is_refused(lab, mistake):
    toys = lab.folder / "toys.py"
    toys.write_text(
        toys.read_text().replace("self.noise, self", f"self.{mistake}; self.noise, self")
    )
    with pytest.raises(harness.BadInput, match=f"set {mistake.split()[0]} = "):
        plan(lab.write())
