"""Each output must repeat one input."""

import harness

from .task import BitMirroring


@harness.hookimpl
def harness_tasks() -> dict[str, type[harness.Task]]:
    return {"bit-mirroring": BitMirroring}
