"""Uses each built-in plugin once, and prints the CPU seconds as JSON. commands.py runs it."""

import json
from functools import partial
from typing import Any

from measuring import cpu_seconds

import harness
from harness.engine.evolution import Evolution

PAIRS: dict[str, list[tuple[str, str, dict[str, Any]]]] = {
    "paper": [
        ("hyperneat", "visual-discrimination", {}),
        ("wavelet", "line-following", {}),
        ("hyperneat", "walking-gait", {"duration": 0.1}),
        ("least-squares", "target-weights-noise", {}),
    ],
    "others": [
        ("mosaic", "walking-gait", {"duration": 0.1, "engine": "mujoco"}),
        *[
            (name, "target-weights-noise", {})
            for name in ("rbf-hyperneat", "hybrid", "dct", "direct", "random-search")
        ],
    ],
}


def use(group: str) -> None:
    for encoding, name, params in PAIRS[group]:
        task = harness.make_task(name, **params)
        evolution = Evolution(harness.make_encoding(encoding, task, 10, 4), 10, 4, 0)
        while not evolution.has_ended:
            evolution.step(task)


if __name__ == "__main__":
    print(json.dumps({group: cpu_seconds(partial(use, group)) for group in PAIRS}))
