"""What is shipped, and what happens where a plugin's library is not."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from lab import plan

import harness
from harness.engine.pool import Pool

ROOT = Path(__file__).parents[2]
NEEDY = """
import harness
from toys import Climber, Ones

def import_rare():
    with harness.needs("Rare", "pip install rare"):
        import rare_library

class NeedyTask(Ones):
    def __init__(self, params, rng):
        if params.size > 2:
            import_rare()
        super().__init__(params, rng)

class NeedyEncoding(Climber):
    def __init__(self, params, setup):
        import_rare()
        super().__init__(params, setup)

@harness.hookimpl
def harness_tasks():
    return {"needy": NeedyTask}

@harness.hookimpl
def harness_encodings():
    return {"fussy": NeedyEncoding}
"""
SUITE = """
plugins = ["toys.py", "needy.py"]
population = 4
generations = 2
seeds = 2
methods.a.plugin = "climber"
[experiments.plain]
task.plugin = "ones"
[experiments.swept]
task.plugin = "needy"
sweep.size = [2, 3]
claims = [{ text = "It is low", method = "a", is = "below", than = 100 }]
[experiments.mixed]
task.plugin = "ones"
methods.b.plugin = "fussy"
"""


@pytest.fixture
def needy(lab, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (lab.folder / "needy.py").write_text(NEEDY)
    lab.suite.write_text(SUITE)
    return lab


def test_experiments_that_lack_a_library_are_left_out_and_lose_nothing(needy, capsys):
    (library := needy.folder / "rare_library.py").touch()
    whole = needy.run()
    library.rename(away := library.with_suffix(".away"))
    capsys.readouterr()

    part = needy.run()
    assert set(part.runs.experiment) == {"plain"} and not part.failed and part.claims.empty
    said = capsys.readouterr().out
    harness.report(needy.suite, tracking_uri=needy.uri, out="again", figures=False)
    for text in (said, capsys.readouterr().out, Path("again/report.html").read_text("utf-8")):
        assert "swept. Rare is not installed; pip install rare" in text
        assert "mixed. Rare is not installed; pip install rare; or use --without b" in text

    away.rename(library)
    assert needy.run().runs.run_id.tolist() == whole.runs.run_id.tolist()


def test_with_nothing_else_to_do_a_lacking_library_is_an_error(needy):
    with pytest.raises(harness.NotInstalled, match=r"swept: Rare.*rare\nNo other experiment"):
        needy.run(only="swept")
    with pytest.raises(harness.NotInstalled, match="pip install rare"):
        harness.check("needy", plugin="needy.py", size=3)


def test_an_added_encoding_that_lacks_a_library_takes_no_experiment_with_it(needy, capsys):
    needy.run(only="plain", add="fussy", dry_run=True)
    assert "fussy skips plain: Rare is not installed" in capsys.readouterr().out


def test_a_broken_library_says_how():
    broken = pytest.raises(harness.NotInstalled, match=r"Rare is broken \(no libGL\); mend it")
    with broken, harness.needs("Rare", "mend it"):
        raise ImportError("no libGL")


def test_without_pybullet_the_gait_is_left_out_and_not_moved_to_mujoco(tmp_path, monkeypatch):
    (tmp_path / "pybullet.py").write_text("raise ModuleNotFoundError")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("lab.shared_pool", lambda: pool)
    with Pool(1, None, None) as pool:
        usual, chosen = plan("scalability", "quick"), plan("scalability", "mujoco", only=["gait"])
    assert [each.name for each in usual.experiments] == ["visual", "line"]
    assert "extra 'gait'" in usual.not_installed["gait"]
    assert not chosen.not_installed


def test_the_wheel_has_every_file_and_builds_without_warnings(tmp_path):
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    expected = set()
    for package, folder in settings["package-dir"].items():
        copy = tmp_path / folder
        shutil.copytree(ROOT / folder, copy, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        (copy / "later" / "deeper").mkdir(parents=True)
        (copy / "later" / "deeper" / "__init__.py").touch()
        expected |= {f"{package}/{f.relative_to(copy).as_posix()}" for f in copy.rglob("*.*")}
    build = "from setuptools import build_meta; build_meta.build_wheel('.')"
    done = subprocess.run([sys.executable, "-E", "-c", build], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
