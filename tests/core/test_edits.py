"""Code that is edited between two calls in one process must never run under the wrong key."""

import pytest

from harness.registry.fingerprint import Fingerprint

CONSTANT = """
import numpy as np
import harness
{imports}

class Constant(harness.Encoding):
    class Params(harness.Params):
        scale: float = {default}

    def __init__(self, params, setup):
        self.scale = params.scale

    def ask(self):
        return np.full((1, 4), self.scale * {level})

    def tell(self, fitness):
        pass

@harness.hookimpl
def harness_encodings():
    return {{"{name}": Constant}}
"""


def source(name, imports="", default=1, level="LEVEL"):
    return CONSTANT.format(name=name, imports=imports, default=default, level=level)


def errors(lab, **options):
    """The task wants four weights of 1, so a level of 1 scores 0 and a level of 2 scores 4."""
    lab.write("", seeds=1, generations=1)
    return lab.run(quiet=True, **options).runs["score"].tolist()


def test_an_installed_plugin(lab, monkeypatch):
    (info := lab.folder / "edited-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: edited\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[harness]\nedited = edited_plugin\n")
    for level, error in (("1", 0), ("2.0", 4)):
        (lab.folder / "edited_plugin.py").write_text(source("edited", level=level))
        monkeypatch.syspath_prepend(lab.folder)
        assert errors(lab, add="edited") == [error]


def test_a_helper_of_two_plugins_that_also_gives_a_default(lab):
    imports = "from shared_level import LEVEL"
    (lab.folder / "one.py").write_text(source("one", imports))
    (lab.folder / "two.py").write_text(source("two", imports, default="LEVEL", level=1))
    for level, error in (("1", 0), ("2.0", 4)):
        (lab.folder / "shared_level.py").write_text(f"LEVEL = {level}")
        assert errors(lab, plugins=["one.py", "two.py"], add=["one", "two"]) == [error] * 2


def test_a_notebooks_global(lab):
    exec(source("mine"), notebook := {"__name__": "__main__"})
    for notebook["LEVEL"], error in ((1, 0), (2, 4)):
        assert errors(lab, add=notebook["Constant"]) == [error]


def digest(setup):
    exec(source("mine", setup), notebook := {"__name__": "__main__"})
    return Fingerprint(notebook["Constant"]).digest


@pytest.mark.parametrize(
    "values",
    [
        ("np.sin", "np.cos"),
        ("math.sin", "math.sinh"),
        ("collections.deque([1])", "collections.deque([2])"),
        ("np.ones(2)", "np.zeros(2)"),
        ("harness.kernel(lambda: 1)", "harness.kernel(lambda: 2)"),
    ],
)
def test_a_notebooks_values_are_told_apart(values):
    first, second = (f"import collections, math\nLEVEL = {value}" for value in values)
    assert digest(first) == digest(first) != digest(second)


def test_a_variable_named_like_an_attribute_does_not_count():
    assert digest("scale = 1") == digest("scale = 2")
