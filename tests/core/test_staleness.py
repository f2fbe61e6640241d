"""A stored run is reused only if running it now would give the same result."""

import importlib
import io
import os
import shutil
import site
import subprocess
import sys
import venv
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from lab import COMMAND, Lab

import harness

CONSTANT = """
import ctypes, functools, importlib, json, os, runpy, subprocess, sys, tempfile
from pathlib import Path
import numpy as np
import harness
{top}

class Constant(harness.Encoding):
    class Params(harness.Params):
        {field}

    def __init__(self, params, setup):
        self.params, self.asked = params, 0

    def ask(self):
        self.asked += 1
        return np.full((5, 4), float(self.level()) if self.asked > {after} else -3)

    def level(self):
        {level}

    def tell(self, fitness):
        pass

@harness.hookimpl
def harness_encodings():
    return {{"{name}": Constant}}
"""
SCORES = {1: 0, 2: 4}
"""The task wants four weights of 1."""


def source(name, level="return LEVEL", top="", field="pass", after=2):
    """The level shows only from the third batch on, where replaying the start cannot see it."""
    return CONSTANT.format(name=name, level=level, top=top, field=field, after=after)


HERE = "Path(__file__).parent"
KERNEL = "from table import LEVEL\n@harness.kernel\ndef compiled(): return LEVEL"
CACHED = f"@functools.cache\ndef read(): return ({HERE} / 'cached.txt').read_text()"
FAR = "sys.path.append(os.path.abspath('../far')); import far; return far.L"
OPTIONAL = "LEVEL = open('optional-2.txt').read() if os.path.exists('optional-2.txt') else 1"
# For each way to come by the level: the file that holds it, its content, and the plugin.
ROUTES = {
    "helper": ("helper.py", "LEVEL = {}", {"top": "from helper import LEVEL"}),
    "late-import": ("late.py", "LEVEL = {}", {"level": "import late; return late.LEVEL"}),
    "same-import": ("late.py", "LEVEL = {}", {"level": "import late; return late.LEVEL"}),
    "by-name": (
        "pack/inner.py",
        "L = {}",
        {"level": "return importlib.import_module('pack.inner').L"},
    ),
    "run-path": ("script.py", "L = {}", {"level": "return runpy.run_path('script.py')['L']"}),
    "config": ("cfg.json", "{}", {"level": "return json.load(open('cfg.json'))"}),
    "at-import": ("early.txt", "{}", {"top": f"LEVEL = np.loadtxt({HERE} / 'early.txt')"}),
    "cached": ("cached.txt", "{}", {"top": CACHED, "level": "return read()"}),
    "kernel": ("table.py", "LEVEL = {}", {"top": KERNEL, "level": "return compiled()"}),
    "default": (
        "usual.py",
        "L = {}",
        {"top": "import usual", "field": "k: int = usual.L", "level": "return self.params.k"},
    ),
    "listing": ("many/{}", "", {"level": "return len(os.listdir('many'))"}),
    "program": (
        "say.py",
        "print({})",
        {"level": "return subprocess.check_output([sys.executable, '-S', 'say.py'])"},
    ),
    "library": ("site/lib/__init__.py", "L = {}", {"level": "import lib; return lib.L"}),
    "star": ("pack/star.py", "L = {}", {"top": "from pack import *", "level": "return star.L"}),
    "shell": ("say.sh", "exit {}", {"level": "return os.system('sh say.sh') >> 8"}),
    "elsewhere": ("../far/far.py", "L = {}", {"level": FAR}),
    "optional": ("optional-{}.txt", "{}", {"top": OPTIONAL}),
    "variable": (None, "", {"level": "return os.environ['LEVEL']"}),
    "unseen": ("flags/{}", "", {"level": "return 1 + os.path.exists('flags/2')", "after": 0}),
}
SCRATCH = """with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a").write_text("1")
            return Path(folder, "a").read_text()"""


@pytest.fixture(scope="module")
def edited(tmp_path_factory, empty_database):
    """Runs a plugin for each route, changes every level, and runs them again twice."""
    lab = Lab(tmp_path_factory.mktemp("routes") / "lab")
    shutil.copy(empty_database, lab.folder)
    plugins = {name: source(name, **how) for name, (_, _, how) in ROUTES.items()}
    plugins["steady"] = source("steady", SCRATCH)
    for name, text in plugins.items():
        (lab.folder / f"{name}-plugin.py").write_text(text)
    (info := lab.folder / "site" / "lib-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: lib\nVersion: 1\n")
    (lab.folder / "pack").mkdir()
    (lab.folder / "pack" / "__init__.py").write_text("__all__ = ['star']")
    lab.write("", generations=3, seeds=2)
    reports, output = [], io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(output):
        patch.chdir(lab.folder)
        patch.syspath_prepend(lab.folder / "site")
        for level in (1, 2, None):
            for file, text, _ in ROUTES.values() if level else ():
                patch.setenv("LEVEL", str(level))
                if file:
                    (path := lab.folder / file.format(level)).parent.mkdir(exist_ok=True)
                    path.write_text(text.format(level))
            (info / "RECORD").write_text("lib/__init__.py,,\n")
            files = [f"{name}-plugin.py" for name in plugins]
            reports.append(lab.run(plugins=files, add=list(plugins)).runs.groupby("method"))
    return reports, output.getvalue()


@pytest.mark.parametrize("route", ROUTES)
def test_an_edit_reruns_and_says_why(edited, route):
    reports, output = edited
    first, second, third = (report.get_group(route) for report in reports)
    assert first["score"].tolist() == [0, 0] and second["score"].tolist() == [4, 4]
    assert third["reused"].all() and third["run_id"].tolist() == second["run_id"].tolist()
    if route != "default":  # that changes a parameter, so it is another run
        assert f"2 stored runs are out of date: {route} " in output


def test_what_an_edit_does_not_touch_is_reused(edited):
    reports, output = edited
    assert reports[1].get_group("steady")["reused"].all()
    assert "late-import has changed (late.py)" in output and "library has changed (lib)" in output


def scores(lab, **options):
    lab.write("", seeds=1, generations=3)
    runs = lab.run(quiet=True, **options).runs
    return list(zip(runs["score"], runs["reused"], strict=True))


@pytest.fixture
def module(lab, monkeypatch):
    """Imports a plugin as a script would."""
    monkeypatch.syspath_prepend(lab.folder)
    (lab.folder / "mine.py").write_text(source("mine", top=SETTABLE))
    yield importlib.import_module("mine")
    sys.modules.pop("mine", None)


SETTABLE = """
import dataclasses, threading
LEVEL, LOCK = 2 / 2, threading.Lock()
@dataclasses.dataclass(slots=True)
class Settings:
    depth: int = 3
def choose(level):
    global LEVEL
    LEVEL = level
"""


def test_a_module_runs_as_it_is_in_memory(lab, module):
    with ThreadPoolExecutor(1) as thread:
        assert scores(lab, add=module.Constant, executor=thread) == [(0, False)]
        module.choose(2)
        assert scores(lab, add=module.Constant, executor=thread) == [(4, False)]
        module.LEVEL = 1.0
        assert scores(lab, add=module.Constant, executor=thread) == [(0, True)]
        (lab.folder / "mine.py").write_text(source("mine", "return 2", SETTABLE))
        with pytest.raises(harness.BadInput, match="edited since it was imported; reload mine"):
            scores(lab, add=module.Constant, executor=thread)


def test_an_installed_plugin_follows_a_patch_and_then_its_file(lab, module):
    (info := lab.folder / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[harness]\nmine = mine\n")
    module.Constant.level = lambda self: 2
    assert scores(lab, add="mine") == [(4, False)]
    (lab.folder / "mine.py").write_text(source("mine", top="LEVEL = 3"))
    with ProcessPoolExecutor(1) as processes:
        assert scores(lab, add="mine", executor=processes) == [(16, False)]


def test_a_scripts_class_is_reused_until_what_it_uses_changes(lab):
    top = "import enum\nMode = enum.Enum('Mode', 'a b')\nNAMES = {'x', 'y', 'z'}\n"
    top += "@harness.kernel\ndef one(): return 1\n"
    field = "modes: frozenset[str] = frozenset('abcdef')"
    level = "import late; return late.L * one() + len(NAMES) - 2 - Mode.a.value"
    call = "r = harness.run('toy.toml', add=Constant, seeds=%d, figures=False, quiet=True).runs\n"
    call += "print(r['score'].tolist(), r['reused'].tolist())"
    lab.write("", generations=3)
    for seeds, value, expected in [
        (1, 1, "[0.0] [False]"),
        (2, 1, "[0.0, 0.0] [True, False]"),
        (1, 2, "[4.0] [False]"),
    ]:
        (lab.folder / "late.py").write_text(f"L = {value}")
        (lab.folder / "script.py").write_text(source("x", level, top, field) + call % seeds)
        hashing = os.environ | {"PYTHONHASHSEED": str(seeds)}
        printed = subprocess.check_output([sys.executable, "script.py"], text=True, env=hashing)
        assert printed.strip() == expected


def test_a_change_to_the_harness_reruns(lab, tmp_path):
    """It also shows a virtual environment that sees its libraries through a .pth file."""
    venv.create(tmp_path / "venv")
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    shutil.copytree(Path(harness.__file__).parent, packages / "harness")
    (packages / "other.pth").write_text(
        f"import site; site.addsitedir({site.getsitepackages()[0]!r})"
    )
    lab.write('a = { plugin = "random-search" }', seeds=1)
    assert not lab.run().failed
    with (packages / "harness" / "api" / "vector.py").open("a") as file:
        file.write("RULE = 2\n")
    command = [tmp_path / "venv/bin/python", *COMMAND[1:], "run", "toy.toml", "--dry-run"]
    output = subprocess.check_output(command, text=True)
    assert "1 stored runs are out of date: the harness has changed (its code)\n" in output


def test_a_file_that_changes_under_a_command_is_not_mixed_in(lab):
    change = "subprocess.run('echo 2 > cfg.json', shell=True) if self.asked == 3 else 0"
    (lab.folder / "cfg.json").write_text("1")
    (lab.folder / "a.py").write_text(source("a", "return json.load(open('cfg.json'))", after=0))
    (lab.folder / "b.py").write_text(source("b", f"{change}; return 1"))
    lab.write("", generations=3)
    runs = lab.run(plugins=["a.py", "b.py"], add=["a", "b"]).runs.query("method == 'a'")
    assert runs["status"].tolist() == ["finished", "failed"]
    assert "cfg.json changed while the command was running" in runs["failure"].tolist()[1]


def test_a_stopped_fresh_command_is_carried_on(lab):
    stop = (
        "if self.asked == 3 and os.path.exists('stop') and self.seed > 0.7: raise harness.Stopped()"
    )
    text = source("a", f"{stop}\n        return 1").replace(
        "params, 0", "params, 0; self.seed = setup.rng.random()"
    )
    (lab.folder / "a.py").write_text(text)
    lab.write("", generations=3, seeds=6)
    options = {"plugins": "a.py", "add": "a"}
    old = lab.run(**options).runs
    (lab.folder / "stop").touch()
    with pytest.raises(harness.Stopped):
        lab.run(fresh=True, **options)
    new = harness.report("toy", figures=False).runs
    assert 0 < len(new) < 6 and not set(new["run_id"]) & set(old["run_id"])
    (lab.folder / "stop").unlink()
    last = lab.run(**options).runs
    assert set(last[last["reused"]]["run_id"]) == set(new["run_id"])
    assert len(last) == 6 and not set(last["run_id"]) & set(old["run_id"])


def test_two_suites_of_one_name_keep_their_own_reports(lab):
    reports = {}
    for folder, level in (("a", 1), ("b", 2)):
        other = Lab(lab.folder / folder)
        (other.folder / "level.txt").write_text(str(level))
        (other.folder / "mine.py").write_text(
            source("mine", f"return ({HERE} / 'level.txt').read_text()")
        )
        other.write("", generations=3, seeds=1)
        reports[folder] = harness.run(
            other.suite, plugins=f"{folder}/mine.py", add="mine", workers=1
        )
    assert all(path.exists() for path in reports["a"].figures["e"])
    assert [report.folder.name for report in reports.values()] == ["toy", "toy (b)"]
    for folder, score in (("a", 0), ("b", 4)):
        assert harness.report(f"{folder}/toy.toml", figures=False).runs["score"].tolist() == [score]


def test_renamed_transfer_files_have_their_own_scores(lab):
    def transferred(**matrices):
        for name, value in matrices.items():
            (lab.folder / f"{name}.csv").write_text(f"{value},0.5\n0.5,{value}\n")
        task = 'plugin = "target-weights", matrix = [[1, 1], [1, 1]]'
        extra = f"transfer.matrix = {[f'{name}.csv' for name in matrices]}"
        lab.write('a = { plugin = "least-squares" }', task, extra, seeds=1)
        return lab.run().runs.filter(regex="transfer/.*/error").iloc[0].to_dict()

    before, after = transferred(a=1.5, b=2.5), transferred(c=1.5, d=2.5)
    assert list(after) == ["transfer/matrix_c.csv/error", "transfer/matrix_d.csv/error"]
    assert list(after.values()) == list(before.values())


def test_files_in_a_table_are_found_beside_the_suite(lab, tmp_path, monkeypatch):
    level, field = "return self.params.files['k'].read_text()", "files: dict[str, Path]"
    (lab.folder / "mine.py").write_text(source("mine", level, field=field))
    (lab.folder / "level.txt").write_text("1")
    (tmp_path / "level.txt").write_text("2")
    monkeypatch.chdir(tmp_path)
    lab.write('a = { plugin = "mine", files.k = "level.txt" }', generations=3, seeds=1)
    assert lab.run(plugins=lab.folder / "mine.py").runs["score"].tolist() == [0]


def test_an_edited_gymnasium_environment_reruns(lab, monkeypatch):
    environment = """
import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv
class Paid(CartPoleEnv):
    def step(self, action):
        observation, _, *rest = super().step(action)
        return observation, %d, *rest
gymnasium.register("Paid-v0", Paid, max_episode_steps=3)
"""
    monkeypatch.syspath_prepend(lab.folder)
    lab.write(
        'a = { plugin = "random-search" }',
        'plugin = "gymnasium", env = "paid:Paid-v0"',
        seeds=1,
        generations=1,
    )
    for reward in (1, 2):
        (lab.folder / "paid.py").write_text(environment % reward)
        assert lab.run().runs["score"].tolist() == [3 * reward]
