"""Tests a plugin against the contract."""

from collections.abc import Iterator
from typing import Any

from harness.registry import Plugin

from . import encodings, tasks
from .examples import complete
from .outcomes import Outcome, carry_out
from .rehearsal import Rehearsal

__all__ = ["Outcome", "check_plugin", "complete"]


def check_plugin(plugin: Plugin, params: Any) -> Iterator[Outcome]:
    """The outcome of each check in turn."""
    if plugin.kind == "encoding":
        return carry_out(encodings.CHECKS, Rehearsal(plugin.cls, params), plugin.cls)
    return carry_out(tasks.CHECKS, tasks.Bench(plugin.cls, params), plugin.cls)
