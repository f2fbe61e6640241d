"""Presents an analysis: as figures, a page, LaTeX, and in the terminal."""

from .champions import draw_weights
from .figures.canvas import method_looks
from .terminal import print_report
from .writing import Report, write_report

__all__ = ["Report", "draw_weights", "method_looks", "print_report", "write_report"]
