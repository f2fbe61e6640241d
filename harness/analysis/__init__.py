"""Statistics, verdicts and rankings, from stored results alone: tables in, tables out."""

from .curves import mean_curves
from .samples import featured_runs

__all__ = ["featured_runs", "mean_curves"]
