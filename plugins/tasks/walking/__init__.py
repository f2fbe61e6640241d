"""A quadruped learns to walk (Clune et al. 2009), on PyBullet or MuJoCo."""

import harness

from .task import WalkingGait


@harness.hookimpl
def harness_tasks() -> dict[str, type[harness.Task]]:
    return {"walking-gait": WalkingGait}
