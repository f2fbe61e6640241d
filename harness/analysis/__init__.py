"""Statistics, verdicts, figures and the report, from stored results alone."""

from .canvas import method_looks
from .pictures import draw_weights, featured_runs
from .report import Report
from .stats import Band, mean_curves
from .terminal import print_report
from .writing import write_report

__all__ = [
    "Band",
    "Report",
    "draw_weights",
    "featured_runs",
    "mean_curves",
    "method_looks",
    "print_report",
    "write_report",
]
