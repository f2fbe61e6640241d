"""Any Gymnasium environment with vector observations, as a task."""

import harness

from .task import Control


@harness.hookimpl
def harness_tasks() -> dict[str, type[harness.Task]]:
    return {"gymnasium": Control}
