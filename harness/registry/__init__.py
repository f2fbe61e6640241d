"""Finds plugins, sends them to workers, and knows what a run's result depends on."""

from .discovery import Plugin, Registry, Source

__all__ = ["Plugin", "Registry", "Source"]
