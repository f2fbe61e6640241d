"""Tests a plugin against the contract."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from harness.registry import Plugin

from . import encodings, optimizers, tasks
from .examples import complete
from .outcomes import Outcome, carry_out
from .trials import Subject

__all__ = ["Outcome", "check_plugin", "complete"]


def check_plugin(plugin: Plugin, params: Any) -> Iterator[Outcome]:
    """The outcome of each check in turn."""
    if plugin.kind == "encoding":
        return carry_out(encodings.CHECKS, Subject(plugin.cls, params), plugin.cls)
    if plugin.kind == "optimizer":
        subject = Subject(optimizers.Genes, None, partial(plugin.cls, params))
        return carry_out(optimizers.CHECKS, subject, plugin.cls)
    return carry_out(tasks.CHECKS, tasks.Bench(plugin.cls, params), plugin.cls)
