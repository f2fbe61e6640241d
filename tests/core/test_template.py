"""A forked worker is as good as a new process."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from harness.engine.processes import PROCESSES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
METHODS = 'a = { plugin = "climber" }\nb = { plugin = "direct" }'
KERNELS = """
import numpy as np
from numba.cpython.hashing import _load_hashsecret
import harness

@harness.kernel
def varied(rng, matrix):
    return rng.random() + np.dot(matrix[0], matrix[1]) + _load_hashsecret("siphash_k0") * 0
"""


@pytest.fixture
def template(lab):
    """Runs the suite, and gives the process that its workers were forked from."""
    toys = lab.folder / "toys.py"
    noting = "import os\nprint(os.getppid(), file=open('parent', 'w'))\n"
    toys.write_text(f"{toys.read_text()}\n{noting}")
    lab.write(METHODS, seeds=1)

    def run(**options):
        assert not lab.run(**options).failed
        return psutil.Process(int(Path("parent").read_text()))

    return run


def test_it_serves_later_commands_until_what_it_has_loaded_changes(template, monkeypatch):
    first = template()
    assert first.ppid() == os.getpid() and template() == first and not first.children()
    monkeypatch.setenv("NUMBA_ANYTHING", "1")
    second = template()
    assert second != first and not first.is_running()
    second.kill()
    third = template()
    assert third != second
    loaded = Path(sys.modules["harness_plugins.encodings.direct"].__file__)
    os.utime(loaded, ns=(loaded.stat().st_atime_ns, loaded.stat().st_mtime_ns))
    assert template() != third


def test_workers_follow_the_working_folder_when_it_takes_anothers_name(lab, monkeypatch):
    toys = lab.folder / "toys.py"
    toys.write_text(toys.read_text().replace("self.params.sigma,", "float(open('sigma').read()),"))
    lab.write(seeds=1)
    scores = []
    for sigma in ("0.1", "0"):
        (folder := lab.folder / "work").mkdir()
        (folder / "sigma").write_text(sigma)
        monkeypatch.chdir(folder)
        scores.append(lab.run().runs["score"][0])
        folder.rename(lab.folder / f"work {sigma}")
    assert scores[0] < scores[1] == 4


def test_a_kernel_that_was_loaded_ahead_is_not_used_once_a_constant_has_changed(tmp_path):
    (tmp_path / "mine.py").write_text("import harness\nK = 1\n@harness.kernel\ndef k(): return K")
    ahead = "import mine, harness.numerics.kernels as k; k.start_runtime(); k.load_compiled()"
    script = f"{ahead}; mine.K = int(input()); print(mine.k())"
    for value in (b"1", b"2"):
        command = [sys.executable, "-c", script]
        assert subprocess.check_output(command, cwd=tmp_path, input=value).strip() == value


def test_new_processes_read_the_same_and_score_the_same(lab, monkeypatch):
    lab.write(METHODS, seeds=1)
    forked = lab.run().runs
    monkeypatch.setattr(PROCESSES, "warm_up", lambda command: None)
    assert lab.run().runs["reused"].all()
    assert lab.run(fresh=True).runs["score"].equals(forked["score"])


def test_a_compiled_kernel_runs_without_the_compiler_being_imported(tmp_path):
    (tmp_path / "mine.py").write_text(KERNELS)
    script = (
        "from mine import *; print(varied(np.random.default_rng(0), np.eye(2)), "
        "len(varied.stats.cache_hits))"
    )
    compiled, loaded = (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()
        for _ in range(2)
    )
    assert compiled[0] == loaded[0] and (compiled[1], loaded[1]) == (b"0", b"1")
