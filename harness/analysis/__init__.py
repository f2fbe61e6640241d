"""Statistics, verdicts and rankings, from stored results alone: tables in, tables out."""

from .samples import featured_runs
from .stats import mean_curves

__all__ = ["featured_runs", "mean_curves"]
