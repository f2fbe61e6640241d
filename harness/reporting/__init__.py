"""Presents an analysis: as figures, a page, LaTeX, and in the terminal."""

from .figures.looks import method_looks
from .terminal import print_report
from .writing import Report, draft_report, write_report

__all__ = ["Report", "draft_report", "method_looks", "print_report", "write_report"]
