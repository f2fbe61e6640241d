"""Visual discrimination: point at one of two shapes in an image."""

import harness

from .task import VisualDiscrimination


@harness.hookimpl
def harness_tasks() -> dict[str, type[harness.Task]]:
    return {"visual-discrimination": VisualDiscrimination}
