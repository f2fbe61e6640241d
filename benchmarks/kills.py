"""Kills a command at seeded random moments, and compares its results with an undisturbed one's."""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from lab import Lab, kill_and_see_workers_go, wait_until

METHODS = """
climber = {{ plugin = "climber", pause = {pause} }}
hyperneat = {{ plugin = "hyperneat" }}
wavelet = {{ plugin = "wavelet" }}
"""


def prepare(folder: Path, pause: float) -> Lab:
    lab = Lab(folder)
    lab.write(
        METHODS.format(pause=pause), 'plugin = "ones", noise = 0.1', generations=200, seeds=20
    )
    return lab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    moments = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        calm, rough = prepare(Path(scratch, "calm"), 0), prepare(Path(scratch, "rough"), 0.02)
        expected = calm.record(calm.finish())
        # Short slices keep the coordinator writing for much of the time.
        os.environ["HARNESS_SLICE_SECONDS"] = "0.05"
        for kill in range(options.kills):
            command = rough.start()
            if kill == 0:
                wait_until((rough.folder / "mlflow-harness").exists)  # the store is being made
            else:
                next(line for line in command.stdout if "to run" in line)
            time.sleep(moments.uniform(0, 0.02 if kill == 0 else 3))
            stop = moments.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
            output = kill_and_see_workers_go(command, stop)
            print(f"{kill + 1}: {stop.name}, status {command.returncode}", flush=True)
            assert command.returncode in (-signal.SIGKILL, 130), output
            assert "Traceback" not in output, output
        assert rough.record(rough.finish()) == expected
    print(f"After {options.kills} kills, all {len(expected)} runs equal the undisturbed ones.")


if __name__ == "__main__":
    main()
