import subprocess
import sys

import pytest
from lab import COMMAND, DATA

import harness
from harness.registry import Registry, pickling

TOYS = (DATA / "toys.py").read_text()


def registry(tmp_path, text):
    (tmp_path / "mine.py").write_text(text)
    return Registry([tmp_path / "mine.py"])


def test_every_built_in_imports():
    assert Registry().failures == []


def test_a_plugin_that_fails_to_import_is_reported_and_the_rest_work(tmp_path):
    found = registry(tmp_path, "import no_such_library")
    assert "mine.py failed to import" in found.failures[0]
    assert found.get("encoding", "wavelet").origin == "encoding-harness"
    with pytest.raises(harness.BadInput, match="no_such_library"):
        found.get("encoding", "mine")


def test_entry_points_load_one_by_one(tmp_path, monkeypatch):
    (info := tmp_path / "theirs-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[harness]\na = a_missing_module\nb = their_toys\n")
    (tmp_path / "their_toys.py").write_text(TOYS)
    monkeypatch.syspath_prepend(tmp_path)
    found = Registry()
    assert found.get("encoding", "climber").origin == "theirs"
    assert len(found.failures) == 1 and "a_missing_module of theirs" in found.failures[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"climber"', '"wavelet"', r"'wavelet' .* both encoding-harness and .*mine\.py"),
        ("harness_encodings", "harness_encoding", "'harness_encoding'.*mean 'harness_encodings'"),
        ("def tell", "def told", "define tell"),
        ("Climber(harness.Encoding)", "Climber", "subclass of harness.Encoding"),
        ("sigma: float", "sweep: float", "reserve the parameter name 'sweep'"),
    ],
)
def test_mistakes_in_a_plugin_are_named(tmp_path, old, new, message):
    with pytest.raises(harness.BadInput, match=message):
        registry(tmp_path, TOYS.replace(old, new))


def test_a_notebooks_class_is_known_by_its_code_and_what_that_uses():
    cell = """
import harness
STEP, UNUSED = 1, 2
def helper(): return STEP
class Mine(harness.Encoding):
    class Params(harness.Params):
        sigma: float = 0.1
    def ask(self): return [helper() for _ in "ab"]
"""

    def digest(source):
        exec(source, scope := {"__name__": "__main__"})
        return pickling.digest(scope["Mine"])

    assert digest(cell) == digest("\n\n" + cell.replace("1, 2", "1, 3"))
    for old, new in [("1, 2", "5, 2"), ("return STEP", "return -STEP"), ('"ab"', '"abc"')]:
        assert digest(cell) != digest(cell.replace(old, new))


def digest(setup):
    exec(
        f"import collections, functools, math, harness, numpy as np\n{setup}",
        scope := {"__name__": "__main__"},
    )
    exec("class Mine:\n  def ask(self): return LEVEL, self.scale", scope)
    return pickling.digest(scope["Mine"])


@pytest.mark.parametrize(
    "values",
    [
        ("np.sin", "np.cos"),
        ("[np.sin, np.tanh, np.sin]", "[np.sin, np.tanh, np.tanh]"),
        ("math.sin", "math.sinh"),
        ("collections.deque([1])", "collections.deque([2])"),
        ("np.ones(2)", "np.zeros(2)"),
        ("np.arange(5000)", "np.arange(5000) * (np.arange(5000) != 2500)"),
        ("{'a', 'b'}", "{'a', 'c'}"),
        ("1", "1.0"),
        ("np.random.default_rng(1)", "np.random.default_rng(2)"),
        ("functools.cache(lambda: 1)", "functools.cache(lambda: 2)"),
        ("harness.kernel(lambda: 1)", "harness.kernel(lambda: 2)"),
        ("harness.kernel(lambda: 1)", "harness.kernel(fastmath=True)(lambda: 1)"),
    ],
)
def test_a_notebooks_values_are_told_apart(values):
    first, second = (f"LEVEL = {value}" for value in values)
    assert digest(first) == digest(first) != digest(second)


def test_a_variable_named_like_an_attribute_does_not_count():
    assert digest("scale = 1") == digest("scale = 2")


def test_an_optional_hook_that_is_unknown_is_ignored(tmp_path):
    later = "@harness.hookimpl(optionalhook=True)\ndef harness_metrics(run): pass"
    assert registry(tmp_path, TOYS + later).get("encoding", "climber")


def test_a_wrapper_sees_and_changes_what_all_hooks_return(tmp_path):
    wrapper = """
import harness
@harness.hookimpl(wrapper=True)
def harness_encodings():
    results = yield
    return [*results, {f"my-{name}": cls for each in results for name, cls in each.items()}]
"""
    found = registry(tmp_path, wrapper)
    assert found.get("encoding", "my-wavelet").cls is found.get("encoding", "wavelet").cls


def test_list_shows_plugins_parameters_and_origins_without_heavy_imports():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "list"]
    done = subprocess.run([*command, "--plugin", DATA / "toys.py"], capture_output=True, text=True)
    for word in ("hyperneat-limited", "max_hidden=required", "toys.py", "sigma=0.1", "fracture"):
        assert word in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"mlflow", "pandas", "pybullet", "matplotlib"}
