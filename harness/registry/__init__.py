"""Finds encodings and tasks, identifies their code, and packs it for workers."""

from .discovery import Plugin, Registry, Source

__all__ = ["Plugin", "Registry", "Source"]
