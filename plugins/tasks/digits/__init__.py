"""Classifying the sequences of MNIST-1D."""

import harness

from .task import Digits


@harness.hookimpl
def harness_tasks() -> dict[str, type[harness.Task]]:
    return {"digits": Digits}
