"""Line following: drive a two-wheeled robot along a road."""

import harness

from .task import LineFollowing


@harness.hookimpl
def harness_tasks() -> dict[str, type[harness.Task]]:
    return {"line-following": LineFollowing}
