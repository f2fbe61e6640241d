"""Finds encodings and tasks, and identifies their code."""

from .discovery import Plugin, Registry

__all__ = ["Plugin", "Registry"]
