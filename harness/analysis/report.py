"""What a command found."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from harness.suite.plan import Plan

from .page import render_notebook
from .tables import status


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """A suite's results as pandas tables. docs/report.md describes their columns."""

    manifest: Plan
    folder: Path
    runs: pd.DataFrame
    summary: pd.DataFrame
    claims: pd.DataFrame
    evidence: pd.DataFrame
    """Each claim at each of its points, under the claim's index in `claims`."""
    diagnostics: pd.DataFrame
    ranking: pd.DataFrame
    transfer: pd.DataFrame
    files: list[Path]
    """The page and the tables."""
    figures: dict[str, list[Path]]
    """For each experiment, its PNG and PDF files."""

    @property
    def failed(self) -> int:
        """How many runs failed."""
        return int((self.runs["status"] == "failed").sum())

    @property
    def pending(self) -> int:
        """How many runs have not ended."""
        planned = sum(len(each.cells) * len(each.seeds) for each in self.manifest.experiments)
        return planned - len(self.runs)

    def __repr__(self) -> str:
        return f"<Report of {self.manifest.title} in {self.folder}. {status(self)}>"

    def _repr_html_(self) -> str:
        return render_notebook(self)
