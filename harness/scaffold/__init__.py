"""The package that `harness new` writes."""

from .package import Package

__all__ = ["Package"]
