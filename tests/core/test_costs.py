"""A run is charged for all of its own work, and for nothing else."""

import pytest

BUSY = """
import multiprocessing, subprocess, sys, threading, time
import numpy as np
import harness

BURN = "import time\\nstart = time.thread_time()\\nwhile time.thread_time() < start + 0.3: pass"

def burn():
    exec(BURN)

class Busy(harness.Encoding):
    class Params(harness.Params):
        where: str

    def __init__(self, params, setup):
        self.where, self.asked = params.where, 0

    def ask(self):
        self.asked += 1
        match self.where if self.asked == 2 else "":
            case "thread":
                (thread := threading.Thread(target=burn)).start()
                thread.join()
            case "program":
                subprocess.run([sys.executable, "-S", "-c", BURN])
            case "pool":
                self.pool = multiprocessing.get_context("fork").Pool(1)
                self.pool.apply(burn)
            case "import":
                import slow_to_import
        return np.ones((5, 4))

    def tell(self, fitness):
        pass

@harness.hookimpl
def harness_encodings():
    return {"busy": Busy}
"""


def test_threads_and_processes_count_and_imports_do_not(lab):
    (lab.folder / "busy.py").write_text(BUSY)
    (lab.folder / "slow_to_import.py").write_text(
        "import time\nend = time.process_time() + 1\nwhile time.process_time() < end: pass"
    )
    method = 'a = { plugin = "busy", sweep.where = ["thread", "program", "pool", "import"] }'
    lab.write(method, seeds=1)
    *working, importing = lab.run(plugins="busy.py").runs["cpu_seconds"]
    assert min(working) > 0.28 > importing


def test_each_seed_has_its_own_reference_line(lab):
    toys = lab.folder / "toys.py"
    lines = 'self.reference_lines = {"luck": rng.random()}; self.noise, self'
    toys.write_text(toys.read_text().replace("self.noise, self", lines))
    lab.write(seeds=3)
    report = lab.run()
    [cell] = report.manifest.experiments[0].cells
    assert report.runs["reference/luck"].nunique() == 3
    assert report.runs["reference/luck"][0] == pytest.approx(cell.reference_lines["luck"])
