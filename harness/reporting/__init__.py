"""Presents an analysis: as figures, a page, LaTeX, and in the terminal."""

from .figures.looks import method_looks
from .figures.weights import draw_weights
from .terminal import print_report
from .writing import Report, write_report

__all__ = ["Report", "draw_weights", "method_looks", "print_report", "write_report"]
