"""Recognising an object in each of several patches of pixels."""

import harness

from .task import Retina


@harness.hookimpl
def harness_tasks() -> dict[str, type[harness.Task]]:
    return {"retina": Retina}
