"""Breakout and Space Invaders on 10 × 10 cells, by the rules of MinAtar (Young and Tian, 2019)."""

import harness

from .task import Arcade


@harness.hookimpl
def harness_tasks() -> dict[str, type[harness.Task]]:
    return {"arcade": Arcade}
