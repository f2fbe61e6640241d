"""Tests a plugin against the contract."""

from collections.abc import Iterator
from functools import partial

from harness.registry.choice import Configured

from . import encodings, optimizers, tasks
from .examples import complete
from .outcomes import Outcome, carry_out
from .trials import Subject

__all__ = ["Outcome", "check_plugin", "complete"]


def check_plugin(configured: Configured) -> Iterator[Outcome]:
    """The outcome of each check in turn."""
    plugin, params, chosen = configured
    if plugin.kind == "task":
        return carry_out(tasks.CHECKS, tasks.Bench(plugin.cls, params), [plugin.cls])
    if plugin.kind == "optimizer":
        subject = Subject(optimizers.Genes, None, partial(plugin.cls, params))
        return carry_out(optimizers.CHECKS, subject, [plugin.cls])
    if chosen is None:
        return carry_out(encodings.CHECKS, Subject(plugin.cls, params), [plugin.cls])
    subject = Subject(plugin.cls, params, partial(chosen.plugin.cls, chosen.params))
    return carry_out(encodings.CHECKS, subject, [plugin.cls, chosen.plugin.cls])
